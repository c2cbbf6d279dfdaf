# operator-framework/api 3048ccd: the phases and conditions in pkg/operators/v1alpha1, and SetPhase
# (clusterserviceversion.go). operator-framework/operator-lifecycle-manager 992bb0977: pkg/controller/operators/catalog.
# The links: ensureSubscriptionCSVState and ensureSubscriptionInstallPlanState (operator.go there).

# Succeeded means that the operator runs, and Failed is left again when its Deployment recovers. The conditions are
# a log of phases.
- group: operators.coreos.com
  kinds: [ClusterServiceVersion]
  resources: [clusterserviceversions]
  conditionHistory: true
  states:
    - field: status.phase
      words:
        Ready: [Succeeded]
        Progressing: [Pending, InstallReady, Installing, Replacing]
        NotReady: [Failed]
        Terminating: [Deleting]
        Unknown: [Unknown]
      message: status.message

# A subscription keeps its old install plans. A missing plan or an unhealthy catalog does not undo an installation,
# so those count only while there is none.
- group: operators.coreos.com
  kinds: [Subscription]
  resources: [subscriptions]
  dependents: ignored
  states:
    - {when: "status.conditions[type=ResolutionFailed].status == True", state: NotReady}
    - {when: "status.conditions[type=BundleUnpackFailed].status == True", state: NotReady}
    - {when: "status.conditions[type=InstallPlanFailed].status == True", state: Failed}
    - {when: "status.conditions[type=InstallPlanPending].reason == RequiresApproval", state: Suspended}
    - {when: "status.conditions[type=InstallPlanPending].status == True", state: Progressing}
    - {when: status.state == AtLatestKnown, state: Ready}
    - {when: "status.conditions[type=InstallPlanMissing].status == True", state: NotReady}
    - {when: "status.conditions[type=CatalogSourcesUnhealthy].status == True", state: NotReady}
    - field: status.state
      words: {Progressing: [UpgradeAvailable, UpgradePending], Failed: [UpgradeFailed]}
    - {when: "status.conditions[type=BundleUnpacking].status == True", state: Progressing}
    - {when: {exists: status.lastUpdated}, state: Progressing} # taken up, and not resolved yet
  links:
    # AtLatestKnown is set as soon as the CSV exists, whatever its phase.
    - relation: requires
      kinds: [ClusterServiceVersion.operators.coreos.com]
      name: status.currentCSV
      when: status.state == AtLatestKnown
      promises: exist
    - relation: needs
      kinds: [InstallPlan.operators.coreos.com]
      reference: status.installPlanRef
      when:
        anyOf:
          - status.conditions[type=InstallPlanPending].status == True
          - status.conditions[type=InstallPlanFailed].status == True
      optional: true
    # Either condition may be about another catalog in sight, so neither blames this one.
    - relation: needs
      kinds: [CatalogSource.operators.coreos.com]
      name: spec.source
      namespace: spec.sourceNamespace
      when:
        anyOf:
          - status.conditions[type=ResolutionFailed].status == True
          - allOf: ["status.conditions[type=CatalogSourcesUnhealthy].status == True", status.state != AtLatestKnown]

- group: operators.coreos.com
  kinds: [InstallPlan]
  resources: [installplans]
  states:
    - field: status.phase
      words:
        Progressing: [Planning, Installing]
        Suspended: [RequiresApproval]
        Succeeded: [Complete]
        Failed: [Failed]
      final: [Complete, Failed]
      message: status.conditions[type=Installed].message

# The words are those of a gRPC connection.
- group: operators.coreos.com
  kinds: [CatalogSource]
  resources: [catalogsources]
  states:
    - field: status.connectionState.lastObservedState
      words: {Ready: [READY], Progressing: [CONNECTING], NotReady: [TRANSIENT_FAILURE]}

# syncOperatorGroups (pkg/controller/operators/olm/operatorgroup.go) and pkg/lib/scoped/syncer.go list a condition
# only while something is wrong.
- group: operators.coreos.com
  kinds: [OperatorGroup]
  readyIfExists: true
  resources: [operatorgroups]
  states:
    - {when: "status.conditions[type=MultipleOperatorGroup].status == True", state: NotReady}
    - {when: "status.conditions[type=OperatorGroupServiceAccount].status == True", state: NotReady}
