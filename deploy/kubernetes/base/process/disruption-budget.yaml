apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: byway
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {}
