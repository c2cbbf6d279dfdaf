# Lets the watcher read an operator's kinds, whose status writes stay off the webhook's path.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../base]
patches:
  - target: {kind: ClusterRole, name: statuslint}
    # Name each resource: "*" would grant every kind of the group, and in the group "" that includes Secrets.
    patch: |
      - {op: add, path: /rules/-, value: {apiGroups: [example.com], resources: [widgets, gadgets], verbs: [list, watch]}}
