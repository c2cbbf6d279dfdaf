# fluxcd/kustomize-controller 186fb3b: finalizeStatus (internal/controller/kustomization_controller.go).
# fluxcd/helm-controller 0f61a86: summarize (internal/reconcile/release.go) and Install.Reconcile (install.go).
# fluxcd/source-controller 39b711b1: ComputeReconcileResult (internal/reconcile/reconcile.go), the Ready summaries and
# migrationToStatic (internal/controller).
# The links, at the same commits: Reconcile, checkDependencies and checkHealth of kustomize-controller; reconcileRelease
# (internal/controller), AddManifest (internal/inventory), OriginLabels (internal/postrender) and getWaitStrategy
# (internal/action) of helm-controller, and its v0.1.3 and v0.36.2 for the older reason; the HelmChart's reconcileSource
# and the GitRepository's reconcileInclude of source-controller.
# controlplaneio-fluxcd/flux-operator 17c6aea: the ResourceSet's apply and checkDependencies (internal/controller).

# A failed pass leaves Reconciling True until the next try, so Ready=False is read first.
- group: kustomize.toolkit.fluxcd.io
  kinds: [Kustomization]
  resources: [kustomizations]
  states: &states
    - &suspended {when: spec.suspend == true, state: Suspended}
    - &stalled {when: "status.conditions[type=Stalled].status == True", state: Failed}
    - field: status.conditions[type=Ready].reason
      words: {Progressing: [Progressing, DependencyNotReady]}
      message: status.conditions[type=Ready].message
    - &failing {when: "status.conditions[type=Ready].status == False", state: NotReady}
  # Health is checked once a pass, and only on request. A Job may be cleaned up between two passes.
  links:
    - relation: manages
      inventory: status.inventory.entries[].id
      when: {allOf: [spec.wait == true, {every: spec.healthCheckExprs, holds: item.kind == ''}]}
      elsewhere: &remote {exists: spec.kubeConfig}
      optional: true
      promises: wereReady
    # `wait` sets the list of checks aside, and an expression gives health a meaning of the user's own.
    - relation: needs
      kinds: [Deployment.apps]
      reference: spec.healthChecks[]
      when: {anyOf: [spec.wait == true, {exists: spec.healthCheckExprs}]}
      elsewhere: *remote
      optional: true
    # A check may name what something else applied. Without an apiVersion it means the group apps.
    - relation: requires
      kinds: [Deployment.apps]
      reference: spec.healthChecks[]
      elsewhere: *remote
      optional: true
      promises: wereReady
    - &applied
      relation: manages
      inventory: status.inventory.entries[].id
      elsewhere: *remote
      optional: true
    # A source that fails keeps its last artifact, which is still applied. The reason also covers a wrong path.
    - relation: needs
      kinds:
        - GitRepository.source.toolkit.fluxcd.io
        - OCIRepository.source.toolkit.fluxcd.io
        - Bucket.source.toolkit.fluxcd.io
        - ExternalArtifact.source.toolkit.fluxcd.io
      reference: spec.sourceRef
      when: status.conditions[type=Ready].reason == ArtifactFailed
      blamedBy: status.conditions[type=Ready].message contains 'Source artifact not found'
    # A ready dependency still holds it up while it is at another revision, or fails a readyExpr.
    - relation: needs
      kinds: [Kustomization.kustomize.toolkit.fluxcd.io]
      reference: spec.dependsOn[]
      when: &held-up status.conditions[type=Ready].reason == DependencyNotReady
      blamedBy: &dependency-unready
        allOf:
          - status.conditions[type=Ready].message contains 'is not ready'
          - {every: spec.dependsOn, holds: item.readyExpr == ''}

- group: helm.toolkit.fluxcd.io
  kinds: [HelmRelease]
  resources: [helmreleases]
  states: *states
  expectations:
    # An install empties the history first, and records its release and Released together when it ends.
    - when: status.conditions[type=Ready].status == Unknown
      require:
        - anyOf:
            - status.history[0].status != deployed
            - status.lastAttemptedReleaseAction != install
            - exists: status.conditions[type=Released].status
  # Helm waits for the workloads during an install or upgrade, unless told otherwise, and does not look again.
  links:
    - relation: manages
      inventory: status.inventory.entries[].id
      where: &workload
        anyOf:
          - item.id contains '_apps_Deployment'
          - item.id contains '_apps_StatefulSet'
          - item.id contains '_apps_DaemonSet'
      when: &unchecked
        anyOf: [spec.install.disableWait == true, spec.upgrade.disableWait == true, {exists: spec.healthCheckExprs}]
      elsewhere: *remote
    - relation: manages
      inventory: status.inventory.entries[].id
      where: *workload
      elsewhere: *remote
      promises: wereReady
    - *applied
    # Before v1.5 there is no inventory. It is preferred because it leaves out hooks, which may bear the labels.
    - relation: manages
      kinds: &workloads [Deployment.apps, StatefulSet.apps, DaemonSet.apps]
      labels: &origin {helm.toolkit.fluxcd.io/name: $name, helm.toolkit.fluxcd.io/namespace: $namespace}
      namespace: any
      when: {allOf: [&no-inventory "status.inventory.entries[0].id == ''", *unchecked]}
      elsewhere: *remote
      optional: true
    - relation: manages
      kinds: *workloads
      labels: *origin
      namespace: any
      when: *no-inventory
      elsewhere: *remote
      optional: true
      promises: wereReady
    # Older releases give ArtifactFailed for an unready chart too, and only the message tells it from a failed download.
    - relation: needs
      kinds:
        - OCIRepository.source.toolkit.fluxcd.io
        - HelmChart.source.toolkit.fluxcd.io
        - ExternalArtifact.source.toolkit.fluxcd.io
      reference: spec.chartRef
      when: &lacks-chart
        anyOf:
          - status.conditions[type=Ready].reason == SourceNotReady
          - status.conditions[type=Ready].reason == ArtifactFailed
      blamedBy: &chart-unready status.conditions[type=Ready].message contains 'is not ready'
    - relation: needs
      kinds: [HelmChart.source.toolkit.fluxcd.io]
      name: status.helmChart
      when: *lacks-chart
      blamedBy: *chart-unready
    - relation: needs
      kinds: [HelmRelease.helm.toolkit.fluxcd.io]
      reference: spec.dependsOn[]
      when: *held-up
      blamedBy: *dependency-unready

- group: source.toolkit.fluxcd.io
  kinds: [Bucket, GitRepository, HelmChart, OCIRepository]
  resources: [buckets, gitrepositories, helmcharts, ocirepositories]
  states: *states
  expectations: &ready-sums-up-failures
    - when: status.conditions[type=Ready].status == True
      require:
        - status.conditions[type=FetchFailed].status != True
        - status.conditions[type=StorageOperationFailed].status != True
  # A chart is built from its source's artifact, and a Git repository may take in those of others.
  links:
    - relation: needs
      kinds:
        - HelmRepository.source.toolkit.fluxcd.io
        - GitRepository.source.toolkit.fluxcd.io
        - Bucket.source.toolkit.fluxcd.io
      reference: spec.sourceRef
      when: status.conditions[type=Ready].status == False
    - relation: needs
      kinds: [GitRepository.source.toolkit.fluxcd.io]
      name: spec.include[].repository.name
      when: status.conditions[type=IncludeUnavailable].status == True

# An OCI repository is only an address, and its status stays empty. Early releases did check it, and set Ready.
- group: source.toolkit.fluxcd.io
  kinds: [HelmRepository]
  resources: [helmrepositories]
  states:
    - *suspended
    - *stalled
    - {when: "status.conditions[type=Ready].reason == Progressing", state: Progressing}
    - *failing
    - {when: spec.type == oci, state: Ready}
  expectations: *ready-sums-up-failures

- group: source.toolkit.fluxcd.io
  kinds: [ExternalArtifact]
  resources: [externalartifacts]

- group: fluxcd.controlplane.io
  kinds: [ResourceSet]
  resources: [resourcesets]
  links:
    - relation: manages
      inventory: status.inventory.entries[].id
      when: spec.wait == true
      optional: true
      promises: wereReady
    - relation: manages
      inventory: status.inventory.entries[].id
      optional: true
    # A dependency may be of any kind, and may only have to exist.
    - relation: needs
      reference: spec.dependsOn[]
      where: {allOf: [item.kind != Secret, item.kind != ConfigMap]}
      when: *held-up

# fluxcd/image-reflector-controller 157c5be47: reconcile (internal/controller/imagepolicy_controller.go). A repository
# that is absent or has no tags gives DependencyNotReady, and neither need ever change.
- group: image.toolkit.fluxcd.io
  kinds: [ImagePolicy]
  resources: [imagepolicies]
  states:
    - *suspended
    - *stalled
    - {when: "status.conditions[type=Ready].reason == Progressing", state: Progressing}
    - *failing

# fluxcd/notification-controller 0cc168125: api/v1beta3 drops the status that earlier versions have.
- group: notification.toolkit.fluxcd.io
  kinds: [Alert, Provider]
  readyIfExists: true
  versions: [v1beta3, v1]
  states: [*suspended]
