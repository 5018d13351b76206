apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../process]
nameSuffix: -temporal
labels:
  - includeSelectors: true
    pairs: {app.kubernetes.io/name: byway, app.kubernetes.io/component: temporal, byway/role: worker}
