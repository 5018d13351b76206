# Headless, so that gRPC callers see every pod and spread their calls.
apiVersion: v1
kind: Service
metadata:
  name: byway
spec:
  clusterIP: None
  # A service that has missed events is not ready until `byway rebuild`, which must still reach it.
  # Callers skip the pods that do not answer.
  publishNotReadyAddresses: true
  ports:
    - {name: grpc, port: 7400, appProtocol: grpc}
