# argoproj/argo-rollouts 9f8d111d8: calculateBaseStatus, calculateRolloutConditions (rollout/sync.go),
# CalculateRolloutPhase (utils/rollout/rolloututil.go) and reconcileAnalysisRun (analysis/analysis.go).
# The link: Resolve (rollout/templateref.go).

# Blue-green counts ready and available pods of the active ReplicaSet only, and Healthy allows old pods, so there are
# no `counters` and nothing bounds `replicas` from above.
- group: argoproj.io
  kinds: [Rollout]
  resources: [rollouts]
  templateHashLabel: rollouts-pod-template-hash
  observedGeneration: status.observedGeneration # a string
  inequalities:
    - status.readyReplicas <= status.replicas
    - status.availableReplicas <= status.replicas
    - status.updatedReplicas <= status.replicas
  claims:
    - when: status.phase == Healthy
      require:
        - status.updatedReplicas >= spec.replicas
        - status.availableReplicas >= status.updatedReplicas
        - status.stableRS == status.currentPodHash
  expectations:
    # A missed deadline is withdrawn once the update has finished after all.
    - when: status.phase == Degraded
      require:
        - anyOf:
            - status.conditions[type=Progressing].reason != ProgressDeadlineExceeded
            - status.stableRS != status.currentPodHash
            - status.updatedReplicas != spec.replicas
            - status.availableReplicas != spec.replicas
            - status.replicas != spec.replicas
            - exists: status.conditions[type=InvalidSpec]
            - exists: spec.restartAt
  states:
    - field: status.phase
      words: {Ready: [Healthy], Progressing: [Progressing], Suspended: [Paused], Failed: [Degraded]}
      message: status.message
  # The workload only lends its template, so its own pods do not count. Its absence makes the spec invalid.
  links:
    - relation: needs
      kinds: [Deployment.apps, ReplicaSet.apps]
      reference: spec.workloadRef
      when:
        allOf:
          - spec.workloadRef.kind != PodTemplate
          - status.conditions[type=InvalidSpec].message contains 'not found'

# An inconclusive result pauses the rollout until a person decides.
- group: argoproj.io
  kinds: [AnalysisRun, Experiment]
  resources: [analysisruns, experiments]
  statusSubresource: false
  states:
    - field: status.phase
      words: {Progressing: [Pending, Running], Succeeded: [Successful], Failed: [Failed, Error], Unknown: [Inconclusive]}
      message: status.message

# Templates have no status (manifests/crds).
- group: argoproj.io
  kinds: [AnalysisTemplate, ClusterAnalysisTemplate]
  readyIfExists: true
