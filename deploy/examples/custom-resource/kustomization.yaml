# Adds widgets.example.com to the webhook's rules, the watcher and RBAC.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../base]
patches:
  - target: {kind: ValidatingWebhookConfiguration}
    patch: |
      - op: add
        path: /webhooks/0/rules/-
        value:
          # Add CREATE for a kind without a status subresource.
          operations: [UPDATE, DELETE]
          apiGroups: [example.com]
          apiVersions: ["*"]
          resources: [widgets, widgets/status, widgets/scale]
      # So that an edit is not reviewed twice.
      - op: add
        path: /webhooks/1/matchConditions/-
        value:
          name: not-a-widget
          expression: request.resource.resource + '.' + request.resource.group != 'widgets.example.com'
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --resource=widgets.example.com}
  - target: {kind: ClusterRole, name: statuslint}
    patch: |
      - {op: add, path: /rules/-, value: {apiGroups: [example.com], resources: [widgets], verbs: [list, watch]}}
