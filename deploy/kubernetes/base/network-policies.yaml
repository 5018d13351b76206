# Nothing enters or leaves a pod unless a policy allows it. The overlays open Kafka and MongoDB.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: only-dns
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: between-services
spec:
  podSelector: &services
    matchLabels: {app.kubernetes.io/name: byway}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [podSelector: *services]
      ports: [port: 7400]
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports: [port: 7490]
  egress:
    - to: [podSelector: *services]
      ports: [port: 7400]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: clients-to-gateway
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: gateway}
  policyTypes: [Ingress]
  ingress:
    - ports: [port: 7400, port: 7480]
