# What the two servers share: a locked-down pod, the start scripts, and a disk.
- op: add
  path: /spec/template/spec/automountServiceAccountToken
  value: false
- op: add
  path: /spec/template/spec/securityContext
  value:
    runAsNonRoot: true
    runAsUser: 10001
    runAsGroup: 10001
    fsGroup: 10001
    seccompProfile: {type: RuntimeDefault}
- op: add
  path: /spec/template/spec/containers/0/securityContext
  value:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
- op: add
  path: /spec/template/spec/containers/0/resources
  value:
    requests: {cpu: 250m, memory: 768Mi}
    limits: {memory: 1536Mi}
- op: add
  path: /spec/template/spec/containers/0/volumeMounts/-
  value: {name: tmp, mountPath: /tmp}
- op: add
  path: /spec/template/spec/containers/0/volumeMounts/-
  value: {name: servers, mountPath: /servers}
- op: add
  path: /spec/template/spec/volumes
  value:
    - {name: tmp, emptyDir: {}}
    - {name: servers, configMap: {name: servers}}
- op: add
  path: /spec/volumeClaimTemplates
  value:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
