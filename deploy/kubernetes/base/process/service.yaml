# Headless, so that gRPC callers see every pod and spread their calls.
apiVersion: v1
kind: Service
metadata:
  name: byway
spec:
  clusterIP: None
  ports:
    - {name: grpc, port: 7400, appProtocol: grpc}
