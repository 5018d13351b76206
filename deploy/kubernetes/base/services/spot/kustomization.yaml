apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../process]
nameSuffix: -spot
labels:
  - includeSelectors: true
    pairs: {app.kubernetes.io/name: byway, app.kubernetes.io/component: spot, byway/role: worker}
patches:
  - target: {kind: Deployment}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/resources
        value: {requests: {cpu: 250m, memory: 1408Mi}, limits: {memory: 4Gi}}
