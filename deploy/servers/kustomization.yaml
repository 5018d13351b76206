# How the one-node Kafka and MongoDB start, in Compose and in the Kubernetes trial alike.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: servers
    files: [kafka.sh, kafka.properties, mongodb.sh, mongodb-ready.js]
