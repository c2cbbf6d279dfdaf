# argoproj/argo-cd 37ee0097c: ApplicationStatus and SetConditions (pkg/apis/application/v1alpha1/types.go), and
# setApplicationSetStatusCondition (applicationset/controllers/applicationset_controller.go).
# The links: CompareAppState (controller/state.go) and setApplicationHealth (controller/health.go).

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
    # needRefreshAppStatus (controller/appcontroller.go): sync and health speak of the source in comparedTo. A hydrator
    # takes the place of spec.source, and a pass that cannot compare leaves comparedTo behind.
    - when:
        allOf:
          - anyOf:
              - status.sync.comparedTo.source.targetRevision != spec.source.targetRevision
              - status.sync.comparedTo.source.path != spec.source.path
              - status.sync.comparedTo.source.chart != spec.source.chart
          - exists: status.sync.comparedTo.source.repoURL
          - status.sourceHydrator.currentOperation.phase == ''
          - &compared status.sync.status != Unknown
      state: Progressing
    - when:
        allOf:
          - anyOf:
              - status.sync.comparedTo.sources[0].targetRevision != spec.sources[0].targetRevision
              - status.sync.comparedTo.sources[1].targetRevision != spec.sources[1].targetRevision
              - status.sync.comparedTo.sources[2].targetRevision != spec.sources[2].targetRevision
          - exists: status.sync.comparedTo.sources
          - *compared
      state: Progressing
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
  # An entry omits the core group. One that is missing leaves the health alone, and shows as OutOfSync.
  links:
    # An annotation can take a resource out of the sum, so only an entry that is itself called healthy is a promise.
    - relation: manages
      kinds: [Deployment.apps]
      reference: status.resources[]
      where: {allOf: [item.group == apps, item.status == Synced, item.health.status == Healthy]}
      when:
        allOf:
          - status.health.status == Healthy
          - status.sync.status == Synced
          - status.operationState.phase != Running
          - status.operationState.phase != Terminating
          - status.conditions[type=SyncError].type == ''
      elsewhere: &remote
        anyOf:
          - allOf: [{exists: spec.destination.server}, "spec.destination.server != 'https://kubernetes.default.svc'"]
          - allOf: [{exists: spec.destination.name}, spec.destination.name != in-cluster]
      optional: true
      promises: ready
    - relation: manages
      kinds: [Deployment.apps]
      reference: status.resources[]
      where: {allOf: [item.group == apps, item.health.status == Degraded]}
      elsewhere: *remote
      optional: true
      blamedBy:
        allOf:
          - status.health.status == Degraded
          - {every: status.resources, holds: {anyOf: [item.group == apps, item.health.status != Degraded]}}
    # Hooks, skipped resources and copies made by other controllers are listed with no sync status.
    - relation: manages
      kinds: [Service]
      reference: status.resources[]
      where: {allOf: [{exists: item.status}, item.hook != true]}
      elsewhere: *remote
      optional: true
    - relation: needs
      kinds: [Pod]
      reference: status.resources[]
      where: item.hook == true
      when: status.operationState.phase == Running
      elsewhere: *remote
      optional: true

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

# AppProjectStatus only lists the tokens that were issued.
- group: argoproj.io
  kinds: [AppProject]
  readyIfExists: true
