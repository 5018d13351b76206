# Set the ports of your Kafka and MongoDB, and narrow this with `to:` once you know their addresses.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: workers-to-servers
spec:
  podSelector:
    matchLabels: {byway/role: worker}
  policyTypes: [Egress]
  egress:
    - ports: [port: 9093, port: 27017]
