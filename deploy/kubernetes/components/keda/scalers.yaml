apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {name: byway-kafka}
spec:
  secretTargetRef:
    - {parameter: username, name: byway-kafka, key: username}
    - {parameter: password, name: byway-kafka, key: password}
    - {parameter: ca, name: byway-kafka, key: ca.crt}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: byway-ingest}
spec:
  scaleTargetRef: {name: byway-ingest}
  triggers: [metadata: {consumerGroup: byway.ingest}, metadata: {consumerGroup: byway.ingest_intake}]
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: byway-graph}
spec:
  scaleTargetRef: {name: byway-graph}
  triggers: [metadata: {consumerGroup: byway.graph}, metadata: {consumerGroup: byway.graph_edges}]
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: byway-temporal}
spec:
  scaleTargetRef: {name: byway-temporal}
  triggers: [metadata: {consumerGroup: byway.temporal}]
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: byway-location}
spec:
  scaleTargetRef: {name: byway-location}
  triggers: [metadata: {consumerGroup: byway.location}]
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: byway-ensemble}
spec:
  scaleTargetRef: {name: byway-ensemble}
  triggers: [metadata: {consumerGroup: byway.ensemble}]
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: byway-spot}
spec:
  scaleTargetRef: {name: byway-spot}
  triggers: [metadata: {consumerGroup: byway.spot}]
