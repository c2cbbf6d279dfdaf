# kubernetes-sigs/jobset 08dfbdfd: reconcile, setJobSetCompletedCondition, exclusiveConditions, jobSetFinished
# (pkg/controllers/jobset_controller.go) and failure_policy.go. Early releases have no terminalState,
# so a condition does not imply it.
- group: jobset.x-k8s.io
  kinds: [JobSet]
  resources: [jobsets]
  inequalities:
    - status.restartsCountTowardsMax <= status.restarts
  exclusiveConditions:
    - [Completed, Failed]
    - [StartupPolicyInProgress, StartupPolicyCompleted]
  terminalConditions: [Completed, Failed]
  claims:
    - when: status.terminalState == Completed
      require: ["status.conditions[type=Completed].status == True"]
    - when: status.terminalState == Failed
      require: ["status.conditions[type=Failed].status == True"]
  states:
    - when: status.conditions[type=Failed].status == True
      state: Failed
      final: true
      message: status.conditions[type=Failed].message
    - {when: "status.conditions[type=Completed].status == True", state: Succeeded, final: true}
    - {when: "status.conditions[type=Suspended].status == True", state: Suspended}
    - {when: "status.conditions[type=Completed].status != True", state: Progressing}
