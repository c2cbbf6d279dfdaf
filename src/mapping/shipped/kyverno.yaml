# kyverno/kyverno 021e53162: reconcileConditions and updateVpolStatus (pkg/controllers/policystatus). The conditions
# stand under conditionStatus, where `ready` says that all are True. The conventions read Policy and ClusterPolicy.
- group: policies.kyverno.io
  kinds:
    - GeneratingPolicy
    - ImageValidatingPolicy
    - MutatingPolicy
    - ValidatingPolicy
    - NamespacedGeneratingPolicy
    - NamespacedImageValidatingPolicy
    - NamespacedMutatingPolicy
    - NamespacedValidatingPolicy
  states:
    - {when: status.conditionStatus.ready == true, state: Ready}
    - when: status.conditionStatus.conditions[type=RBACPermissionsGranted].status == False
      state: NotReady
      message: status.conditionStatus.conditions[type=RBACPermissionsGranted].message
    - when: status.conditionStatus.ready == false
      state: Progressing
      message: status.conditionStatus.conditions[type=WebhookConfigured].message

# Kyverno's CRDs, as metio/kube-custom-resources-rs cd2d4bc29 collects them. An exception has no status, and a cleanup
# policy records when it last ran.
- group: kyverno.io
  kinds: [CleanupPolicy, ClusterCleanupPolicy, PolicyException]
  readyIfExists: true

- group: policies.kyverno.io
  kinds: [PolicyException]
  readyIfExists: true
