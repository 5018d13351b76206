apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: byway
resources:
  - namespace.yaml
  - network-policies.yaml
  - front.yaml
  - services/gateway
  - services/ingest
  - services/graph
  - services/temporal
  - services/location
  - services/ensemble
  - services/spot
configMapGenerator:
  - name: byway-settings
    envs: [settings.env]
patches:
  - path: worker-patch.yaml
    target: {kind: Deployment, labelSelector: byway/role=worker}
