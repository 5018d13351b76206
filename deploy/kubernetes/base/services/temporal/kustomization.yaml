apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../process]
nameSuffix: -temporal
labels:
  - includeSelectors: true
    pairs: {app.kubernetes.io/name: byway, app.kubernetes.io/component: temporal, byway/role: worker}
patches:
  - target: {kind: Deployment}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/resources
        value: {requests: {cpu: 100m, memory: 320Mi}, limits: {memory: 1Gi}}
