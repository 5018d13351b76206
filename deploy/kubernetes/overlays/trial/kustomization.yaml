# Byway with a one-node Kafka and MongoDB of its own, in plaintext inside the namespace. For trying it out.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: byway
resources:
  - ../../base
  - ../../../servers
  - kafka.yaml
  - mongodb.yaml
  - network-policies.yaml
images:
  - {name: byway, newTag: 0.6.0}
configMapGenerator:
  - name: byway-settings
    behavior: merge
    literals: [BYWAY_KAFKA=kafka:9092]
patches:
  - path: server-patch.yaml
    target: {kind: StatefulSet}
  # Little more than an idle service takes, so that a laptop's cluster has room for all nine pods.
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests, value: {cpu: 50m, memory: 192Mi}}
