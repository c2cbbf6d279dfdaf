apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - rbac.yaml
  - revoke-view.yaml
  - admission-policy.yaml
  - state.yaml
  - config.yaml
  - service.yaml
  - deployment.yaml
  - webhook.yaml
