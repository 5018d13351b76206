apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../process]
nameSuffix: -gateway
labels:
  - includeSelectors: true
    pairs: {app.kubernetes.io/name: byway, app.kubernetes.io/component: gateway, byway/role: front}
patches:
  - target: {kind: Deployment}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/resources
        value: {requests: {cpu: 100m, memory: 192Mi}, limits: {memory: 1Gi}}
      # Keeps answering until the Service named byway has stopped sending it clients.
      - op: add
        path: /spec/template/spec/containers/0/lifecycle
        value: {preStop: {exec: {command: [sleep, "5"]}}}
