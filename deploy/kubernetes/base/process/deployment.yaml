apiVersion: apps/v1
kind: Deployment
metadata:
  name: byway
spec:
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7490"
    spec:
      automountServiceAccountToken: false
      # Links would turn the Service named byway into a variable BYWAY_PORT.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {}
      containers:
        - name: byway
          image: byway
          args: [serve, $(SERVICE)]
          envFrom:
            - configMapRef: {name: byway-settings}
          env:
            - name: SERVICE
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['app.kubernetes.io/component']"}
            - name: BYWAY_READER_TOKEN
              valueFrom:
                secretKeyRef: {name: byway-secrets, key: BYWAY_READER_TOKEN}
            - name: BYWAY_WRITER_TOKEN
              valueFrom:
                secretKeyRef: {name: byway-secrets, key: BYWAY_WRITER_TOKEN}
            - name: BYWAY_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: {name: byway-secrets, key: BYWAY_ADMIN_TOKEN}
          ports:
            - {name: grpc, containerPort: 7400}
            - {name: metrics, containerPort: 7490}
            - {name: health, containerPort: 7491}
          # A kubelet cannot probe over TLS, so health has a plaintext port of its own.
          startupProbe:
            grpc: {port: 7491, service: liveness}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            grpc: {port: 7491, service: liveness}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            grpc: {port: 7491}
            periodSeconds: 5
            timeoutSeconds: 5
          # Sized for a million photos: see "Sizing" in docs/operations.md.
          resources:
            requests: {cpu: 100m, memory: 576Mi}
            # No CPU limit: a refit is a burst, and throttling it only delays the answers.
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 256Mi}
