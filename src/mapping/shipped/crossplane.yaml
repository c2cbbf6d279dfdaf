# crossplane/crossplane 2d040d2da: PackageHealth (apis/pkg/v1/conditions.go), Reconcile
# (internal/controller/pkg/manager/reconciler.go) and apis/apiextensions/v1/conditions.go.

# Installed says that a revision is active, and Healthy that it works. Both are needed.
- group: pkg.crossplane.io
  kinds: [Configuration, Function, Provider]
  resources: [configurations, functions, providers]
  states:
    - &paused {when: "status.conditions[type=Synced].reason == ReconcilePaused", state: Suspended}
    - {when: "status.conditions[type=Installed].reason == InactivePackageRevision", state: Suspended}
    - {when: "status.conditions[type=Healthy].status == False", state: NotReady}
    - {when: "status.conditions[type=Installed].status == False", state: Progressing}
    - {when: "status.conditions[type=Healthy].status == True", state: Ready}
    - {when: "status.conditions[type=Installed].status == True", state: Progressing}

# Replaced revisions are kept, inactive, with whatever health they last had. Earlier releases have one condition,
# Healthy, which the conventions read.
- group: pkg.crossplane.io
  kinds: [FunctionRevision, ProviderRevision]
  resources: [functionrevisions, providerrevisions]
  states:
    - *paused
    - &inactive {when: spec.desiredState == Inactive, state: Suspended}
    - &broken {when: "status.conditions[type=RevisionHealthy].status == False", state: NotReady}
    - &undecided {when: "status.conditions[type=RevisionHealthy].status == Unknown", state: Progressing}
    - {when: "status.conditions[type=RuntimeHealthy].status == False", state: NotReady}
    - {when: "status.conditions[type=RuntimeHealthy].status == True", state: Ready}
    - {when: "status.conditions[type=RevisionHealthy].status == True", state: Progressing}

# A configuration runs nothing.
- group: pkg.crossplane.io
  kinds: [ConfigurationRevision]
  resources: [configurationrevisions]
  states:
    - *paused
    - *inactive
    - *broken
    - *undecided
    - {when: "status.conditions[type=RevisionHealthy].status == True", state: Ready}

# A definition that offers a claim is usable once that is served too.
- group: apiextensions.crossplane.io
  kinds: [CompositeResourceDefinition]
  resources: [compositeresourcedefinitions]
  states:
    - when:
        allOf:
          - status.conditions[type=Offered].status != True
          - status.conditions[type=Established].status == True
          - exists: spec.claimNames
      state: Progressing
