apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: mongodb
spec:
  serviceName: mongodb
  selector:
    matchLabels: &labels {app.kubernetes.io/name: mongodb, byway/role: server}
  template:
    metadata:
      labels: *labels
    spec:
      containers:
        - name: mongodb
          image: mongo:7.0
          command: [sh, /servers/mongodb.sh]
          env:
            - {name: HOME, value: /tmp}
            - name: MONGODB_PASSWORD
              valueFrom:
                secretKeyRef: {name: byway-secrets, key: MONGODB_PASSWORD}
            - name: MONGODB_ADMIN_PASSWORD
              valueFrom:
                secretKeyRef: {name: byway-secrets, key: MONGODB_ADMIN_PASSWORD}
          readinessProbe:
            exec:
              command: [mongosh, --quiet, --file, /servers/mongodb-ready.js]
            timeoutSeconds: 10
          volumeMounts:
            - {name: data, mountPath: /data/db}
---
apiVersion: v1
kind: Service
metadata:
  name: mongodb
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: mongodb}
  ports: [port: 27017]
