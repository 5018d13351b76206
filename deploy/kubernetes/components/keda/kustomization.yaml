apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [scalers.yaml]
patches:
  - target: {kind: Deployment, labelSelector: byway/role=worker}
    # KEDA owns the count. A stated one would reset it at every apply.
    patch: |
      - {op: remove, path: /spec/replicas}
  - target: {kind: ScaledObject}
    path: scaler-patch.yaml
  - target: {kind: ScaledObject, name: byway-(ingest|graph)}
    path: second-group-patch.yaml
