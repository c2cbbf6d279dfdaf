# The CRDs of kubernetes-sigs/secrets-store-csi-driver, as metio/kube-custom-resources-rs cd2d4bc29 collects them.
# The status of a class has no fields. What was mounted is recorded for each pod, in a kind of its own.
- group: secrets-store.csi.x-k8s.io
  kinds: [SecretProviderClass]
  readyIfExists: true

- group: secrets-store.csi.x-k8s.io
  kinds: [SecretProviderClassPodStatus]
  states:
    - {when: status.mounted == true, state: Ready}
