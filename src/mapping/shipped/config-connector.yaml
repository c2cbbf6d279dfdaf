# GoogleCloudPlatform/k8s-config-connector 0196744: the reasons in pkg/k8s/constants.go. Unmanaged is no pause: it says
# that no controller serves the namespace.
- group: "*.cnrm.cloud.google.com"
  kinds: ["*"]
  states:
    - field: status.conditions[type=Ready].reason
      words: {Progressing: [DependencyNotReady], NotReady: [Unmanaged]}
