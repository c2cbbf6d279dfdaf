# tektoncd/pipeline 3ee1745ae: ReconcileKind (pkg/reconciler/pipelinerun/pipelinerun.go), and retryTaskRun and
# stopSidecars (pkg/reconciler/taskrun/taskrun.go). A pending run waits for someone to clear spec.status.
- group: tekton.dev
  kinds: [PipelineRun]
  resources: [pipelineruns]
  states:
    - {when: "status.conditions[type=Succeeded].reason == PipelineRunPending", state: Suspended}
    - field: status.conditions[type=Succeeded].status
      words: {Succeeded: ["True"], Failed: ["False"], Progressing: [Unknown]}
      final: ["True", "False"]
      message: status.conditions[type=Succeeded].message

# Success is not final: the run still fails if its sidecars cannot be stopped. A retry is decided before the failure
# is written, except in releases from before v1.
- group: tekton.dev
  kinds: [TaskRun]
  resources: [taskruns]
  versions: [v1]
  states:
    - {when: "status.conditions[type=Succeeded].reason == TaskRunPending", state: Suspended}
    - field: status.conditions[type=Succeeded].status
      words: {Succeeded: ["True"], Failed: ["False"], Progressing: [Unknown]}
      final: ["False"]
      message: status.conditions[type=Succeeded].message

# Definitions have no status (config/300-crds).
- group: tekton.dev
  kinds: [ClusterTask, Pipeline, StepAction, Task, VerificationPolicy]
  readyIfExists: true

# tektoncd/triggers 446db35d7: pkg/apis/triggers/v1beta1. Their status is empty or absent.
- group: triggers.tekton.dev
  kinds: [ClusterTriggerBinding, Trigger, TriggerBinding, TriggerTemplate]
  readyIfExists: true
