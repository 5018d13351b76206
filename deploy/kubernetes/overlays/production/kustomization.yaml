# Byway on an existing Kafka and MongoDB, with TLS everywhere. Set the image and the brokers below.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: byway
resources:
  - ../../base
  - network-policies.yaml
images:
  - {name: byway, newName: registry.example.com/byway, newTag: 0.6.0}
configMapGenerator:
  - name: byway-settings
    behavior: merge
    literals:
      - BYWAY_KAFKA=kafka.example.com:9093
      - BYWAY_KAFKA_REPLICATION=3
      - BYWAY_KAFKA_SECURITY_PROTOCOL=SASL_SSL
      - BYWAY_KAFKA_SASL_MECHANISM=SCRAM-SHA-512
      - BYWAY_KAFKA_CA_FILE=/etc/byway/kafka/ca.crt
      - BYWAY_TLS_CERT=/etc/byway/tls/tls.crt
      - BYWAY_TLS_KEY=/etc/byway/tls/tls.key
      - BYWAY_TLS_CA=/etc/byway/tls/ca.crt
patches:
  - path: service-patch.yaml
    target: {kind: Deployment}
  - path: worker-patch.yaml
    target: {kind: Deployment, labelSelector: byway/role=worker}
