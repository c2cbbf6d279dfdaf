# aws-controllers-k8s/runtime 95428e7: ensureConditions and HandleReconcileError (pkg/runtime/reconciler.go), and
# WithReferencesResolvedCondition (pkg/condition). A terminal error is not retried. ReferencesResolved is Unknown while
# what the spec refers to is absent or not yet synced. With no error, ResourceSynced is False until the resource in AWS
# has reached a settled state.
- group: "*.services.k8s.aws"
  kinds: ["*"]
  states:
    - {when: "status.conditions[type=ACK.Terminal].status == True", state: Failed, final: true}
    - {when: "status.conditions[type=ACK.Recoverable].status == True", state: NotReady}
    - field: status.conditions[type=ACK.ReferencesResolved].status
      words: {NotReady: ["False"], Progressing: [Unknown]}
      message: status.conditions[type=ACK.ReferencesResolved].reason
    - {when: "status.conditions[type=ACK.ResourceSynced].status == False", state: Progressing}
