apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../process]
nameSuffix: -ensemble
labels:
  - includeSelectors: true
    pairs: {app.kubernetes.io/name: byway, app.kubernetes.io/component: ensemble, byway/role: worker}
