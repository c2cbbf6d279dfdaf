# argoproj/argo-workflows f016ad89e: markWorkflowPhase (workflow/controller/operator.go), processNextItem
# (workflow/controller/controller.go) and the types in pkg/apis/workflow/v1alpha1.

# The controller never leaves a finished phase; only a retry does. A workflow that has to queue is marked Pending.
- group: argoproj.io
  kinds: [Workflow]
  resources: [workflows]
  statusSubresource: false
  unreported: status.phase == ''
  states:
    - field: status.phase
      words: {Succeeded: [Succeeded], Failed: [Failed, Error]}
      final: [Succeeded, Failed, Error]
      message: status.message
    - {when: spec.suspend == true, state: Suspended}
    - field: status.phase
      words: {Progressing: [Pending, Running]}
      message: status.message

# A schedule is in order whatever became of its runs. Stopped means that its stop strategy was met.
- group: argoproj.io
  kinds: [CronWorkflow]
  resources: [cronworkflows]
  statusSubresource: false
  dependents: ignored
  states:
    - {when: spec.suspend == true, state: Suspended}
    - when: status.conditions[type=SpecError].status == True
      state: Failed
      message: status.conditions[type=SpecError].message
    - when: status.conditions[type=SubmissionError].status == True
      state: NotReady
      message: status.conditions[type=SubmissionError].message
    - {when: status.phase == Stopped, state: Succeeded}
    - {when: status.phase != Stopped, state: Ready}

# Templates and bindings have no status.
- group: argoproj.io
  kinds: [ClusterWorkflowTemplate, WorkflowEventBinding, WorkflowTemplate]
  readyIfExists: true
