# argoproj/argo-cd 37ee0097c: ApplicationStatus and SetConditions (pkg/apis/application/v1alpha1/types.go), and
# setApplicationSetStatusCondition (applicationset/controllers/applicationset_controller.go).

# A condition has no status and holds while it is listed; a type may be listed several times. The last operation's
# outcome stays in the status for good, so only one that is under way counts.
- group: argoproj.io
  kinds: [Application]
  resources: [applications]
  statusSubresource: false
  conditionHistory: true
  conditionStatuses: [""]
  states:
    - when: {exists: "status.conditions[type=InvalidSpecError]"}
      state: Failed
      message: status.conditions[type=InvalidSpecError].message
    - when: {exists: "status.conditions[type=ComparisonError]"}
      state: NotReady
      message: status.conditions[type=ComparisonError].message
    - field: status.operationState.phase
      words: {Progressing: [Running, Terminating]}
      message: status.operationState.message
    - when: {exists: "status.conditions[type=SyncError]"}
      state: NotReady
      message: status.conditions[type=SyncError].message
    - {when: {allOf: [status.sync.status == OutOfSync, status.health.status == Healthy]}, state: NotReady}
    - field: status.health.status
      words:
        Ready: [Healthy]
        Progressing: [Progressing]
        NotReady: [Degraded, Missing]
        Suspended: [Suspended]
        Unknown: [Unknown]

# Its conditions say that the Applications were written, and nothing of their health.
- group: argoproj.io
  kinds: [ApplicationSet]
  resources: [applicationsets]
  dependents: ignored
  states:
    - when: status.conditions[type=ErrorOccurred].status == True
      state: NotReady
      message: status.conditions[type=ErrorOccurred].message
    - when: status.conditions[type=RolloutProgressing].status == True
      state: Progressing
      message: status.conditions[type=RolloutProgressing].message
    - field: status.conditions[type=ResourcesUpToDate].status
      words: {Ready: ["True"], NotReady: ["False"]}
      message: status.conditions[type=ResourcesUpToDate].message
