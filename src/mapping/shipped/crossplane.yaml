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

# Reconcile (internal/controller/apiextensions/managed/reconciler.go). A provider brings a definition for each of its
# kinds, and those that nobody activates are never established.
- group: apiextensions.crossplane.io
  kinds: [ManagedResourceDefinition]
  states:
    - {when: spec.state == Inactive, state: Suspended}

# These have no status (cluster/crds).
- group: apiextensions.crossplane.io
  kinds: [Composition, EnvironmentConfig]
  readyIfExists: true

- group: pkg.crossplane.io
  kinds: [DeploymentRuntimeConfig, ImageConfig]
  readyIfExists: true

# The status of a provider's configuration counts its users. These two must stand before the patterns for every kind.
- group: "*.upbound.io"
  kinds: &configurations [ClusterProviderConfig, ProviderConfig, ProviderConfigUsage]
  readyIfExists: true
  states: &unless-refused
    - {when: "status.conditions[type=Ready].status == False", state: NotReady}

- group: "*.crossplane.io"
  kinds: *configurations
  readyIfExists: true
  states: *unless-refused

# Managed resources. crossplane/crossplane-runtime 4e7ed235: Reconcile (pkg/reconciler/managed/reconciler.go).
# crossplane/upjet dbfccb4: Observe (pkg/controller/external.go). Synced says that a pass went well, and Ready follows
# once the provider sees the external resource work. The CRDs default providerConfigRef, which tells a managed resource
# from the other kinds of these groups.
#
# crossplane-contrib/provider-upjet-aws 75a4c57162, provider-upjet-azure a983cb478 and provider-upjet-gcp 8da2207a5:
# resolveProviderConfig (internal/clients) and package/crds. The services of one cloud share the configurations in their
# parent group. A pass fails without its configuration, and the external resource goes on working.
- group: "*.aws.upbound.io"
  kinds: ["*"]
  states: &managed
    - when:
        allOf:
          - status.conditions[type=Synced].status == True
          - status.conditions[type=Ready].status == ''
          - exists: spec.providerConfigRef
      state: Progressing
  # An empty list of management policies pauses it too, for the same reason.
  pausedOnRequest: &annotated
    allOf: ["status.conditions[type=Synced].reason == ReconcilePaused", {exists: spec.managementPolicies}]
  links:
    - relation: needs
      kinds: [ProviderConfig.aws.upbound.io]
      reference: spec.providerConfigRef
      when: &unsynced status.conditions[type=Synced].reason == ReconcileError

- group: "*.aws.m.upbound.io"
  kinds: ["*"]
  states: *managed
  pausedOnRequest: *annotated
  links:
    - relation: needs
      kinds: [ClusterProviderConfig.aws.m.upbound.io, ProviderConfig.aws.m.upbound.io]
      reference: spec.providerConfigRef
      when: *unsynced

- group: "*.azure.upbound.io"
  kinds: ["*"]
  states: *managed
  pausedOnRequest: *annotated
  links:
    - relation: needs
      kinds: [ProviderConfig.azure.upbound.io]
      reference: spec.providerConfigRef
      when: *unsynced

- group: "*.azure.m.upbound.io"
  kinds: ["*"]
  states: *managed
  pausedOnRequest: *annotated
  links:
    - relation: needs
      kinds: [ClusterProviderConfig.azure.m.upbound.io, ProviderConfig.azure.m.upbound.io]
      reference: spec.providerConfigRef
      when: *unsynced

- group: "*.gcp.upbound.io"
  kinds: ["*"]
  states: *managed
  pausedOnRequest: *annotated
  links:
    - relation: needs
      kinds: [ProviderConfig.gcp.upbound.io]
      reference: spec.providerConfigRef
      when: *unsynced

- group: "*.gcp.m.upbound.io"
  kinds: ["*"]
  states: *managed
  pausedOnRequest: *annotated
  links:
    - relation: needs
      kinds: [ClusterProviderConfig.gcp.m.upbound.io, ProviderConfig.gcp.m.upbound.io]
      reference: spec.providerConfigRef
      when: *unsynced

# Any other provider. The name of its group does not tell where its configurations are.
- group: "*.upbound.io"
  kinds: ["*"]
  states: *managed
  pausedOnRequest: *annotated

- group: "*.crossplane.io"
  kinds: ["*"]
  states: *managed
  pausedOnRequest: *annotated
