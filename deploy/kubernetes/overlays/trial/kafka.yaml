apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: kafka
spec:
  serviceName: kafka
  selector:
    matchLabels: &labels {app.kubernetes.io/name: kafka, byway/role: server}
  template:
    metadata:
      labels: *labels
    spec:
      containers:
        - name: kafka
          image: apache/kafka:4.3.2
          command: [sh, /servers/kafka.sh]
          readinessProbe:
            tcpSocket: {port: 9092}
          volumeMounts:
            - {name: data, mountPath: /var/lib/kafka/data}
---
apiVersion: v1
kind: Service
metadata:
  name: kafka
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: kafka}
  ports: [port: 9092]
