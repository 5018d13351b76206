- {op: add, path: /spec/minReplicaCount, value: 2}
# Replicas beyond BYWAY_PARTITIONS would get no partition.
- {op: add, path: /spec/maxReplicaCount, value: 4}
- {op: add, path: /spec/triggers/0/type, value: kafka}
- {op: add, path: /spec/triggers/0/authenticationRef, value: {name: byway-kafka}}
- {op: add, path: /spec/triggers/0/metadata/bootstrapServersFromEnv, value: BYWAY_KAFKA}
- {op: add, path: /spec/triggers/0/metadata/sasl, value: scram_sha512}
- {op: add, path: /spec/triggers/0/metadata/tls, value: enable}
- {op: add, path: /spec/triggers/0/metadata/offsetResetPolicy, value: earliest}
# In Kafka records, each of which may be a batch of photos.
- {op: add, path: /spec/triggers/0/metadata/lagThreshold, value: "500"}
