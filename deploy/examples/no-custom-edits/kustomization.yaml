# Removes the webhook for people's edits of any custom kind. Use it wherever wildcard rules are not allowed.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../base]
patches:
  - target: {kind: ValidatingWebhookConfiguration}
    patch: |
      - {op: test, path: /webhooks/1/name, value: edits.statuslint.internal}
      - {op: remove, path: /webhooks/1}
