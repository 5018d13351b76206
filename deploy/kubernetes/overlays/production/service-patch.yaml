apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-service
spec:
  replicas: 2
  template:
    spec:
      containers:
        - name: byway
          volumeMounts:
            - {name: tls, mountPath: /etc/byway/tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: byway-tls, defaultMode: 0440}
