# fluxcd/kustomize-controller 186fb3b: finalizeStatus (internal/controller/kustomization_controller.go).
# fluxcd/helm-controller 0f61a86: summarize (internal/reconcile/release.go) and Install.Reconcile (install.go).
# fluxcd/source-controller 39b711b1: ComputeReconcileResult (internal/reconcile/reconcile.go), the Ready summaries and
# migrationToStatic (internal/controller).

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

- group: source.toolkit.fluxcd.io
  kinds: [Bucket, GitRepository, HelmChart, OCIRepository]
  resources: [buckets, gitrepositories, helmcharts, ocirepositories]
  states: *states
  expectations: &ready-sums-up-failures
    - when: status.conditions[type=Ready].status == True
      require:
        - status.conditions[type=FetchFailed].status != True
        - status.conditions[type=StorageOperationFailed].status != True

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
