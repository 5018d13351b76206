# The production overlay, scaled on consumer lag. The cluster needs KEDA.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: byway
resources: [../production]
components: [../../components/keda]
