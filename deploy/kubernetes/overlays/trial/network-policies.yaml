apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: workers-and-servers
spec:
  podSelector: &both
    matchExpressions:
      - {key: byway/role, operator: In, values: [worker, server]}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [podSelector: *both]
      ports: &ports [port: 9092, port: 27017]
  egress:
    - to: [podSelector: *both]
      ports: *ports
