# The one address for clients, and the target for an Ingress or a port-forward.
apiVersion: v1
kind: Service
metadata:
  name: byway
spec:
  selector:
    app.kubernetes.io/component: gateway
  ports:
    - {name: grpc, port: 7400, appProtocol: grpc}
    - {name: http, port: 7480}
