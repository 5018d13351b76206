apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-worker
spec:
  template:
    spec:
      containers:
        - name: byway
          env:
            - name: BYWAY_KAFKA_USERNAME
              valueFrom:
                secretKeyRef: {name: byway-kafka, key: username}
            - name: BYWAY_KAFKA_PASSWORD
              valueFrom:
                secretKeyRef: {name: byway-kafka, key: password}
          volumeMounts:
            - {name: kafka, mountPath: /etc/byway/kafka, readOnly: true}
            - {name: mongodb, mountPath: /etc/byway/mongodb, readOnly: true}
      volumes:
        - name: kafka
          secret:
            secretName: byway-kafka
            items: [{key: ca.crt, path: ca.crt}]
        # For a URI that names a private authority, as tlsCAFile=/etc/byway/mongodb/ca.crt.
        - name: mongodb
          secret: {secretName: byway-mongodb, optional: true}
