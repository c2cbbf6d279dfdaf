# kubeflow/katib 33c8ff4e5: the Mark functions (pkg/apis/controller/*/v1beta1/util.go), UpdateTrialStatusCondition
# (pkg/controller.v1beta1/trial) and IsCompletedExperimentRestartable (pkg/controller.v1beta1/experiment/util).

# An experiment tolerates failed trials. One that succeeded runs again when it is allowed more of them.
- group: kubeflow.org
  kinds: [Experiment]
  resources: [experiments]
  dependents: ignored
  states:
    - when: status.conditions[type=Failed].status == True
      state: Failed
      final: true
      message: status.conditions[type=Failed].message
    - when: status.conditions[type=Succeeded].status == True
      state: Succeeded
      message: status.conditions[type=Succeeded].message
    - {when: "status.conditions[type=Succeeded].status != True", state: Progressing}

# Stopping early is a result. A trial whose job reported no metric has none.
- group: kubeflow.org
  kinds: [Trial]
  resources: [trials]
  states:
    - when: status.conditions[type=Failed].status == True
      state: Failed
      final: true
      message: status.conditions[type=Failed].message
    - {when: "status.conditions[type=Succeeded].status == True", state: Succeeded, final: true}
    - {when: "status.conditions[type=EarlyStopped].status == True", state: Succeeded}
    - when: status.conditions[type=MetricsUnavailable].status == True
      state: Failed
      message: status.conditions[type=MetricsUnavailable].message
    - {when: "status.conditions[type=Killed].status == True", state: Failed}
    - {when: "status.conditions[type=Succeeded].status != True", state: Progressing}

# A suggestion is a service, which runs for as long as its experiment needs it.
- group: kubeflow.org
  kinds: [Suggestion]
  resources: [suggestions]
  states:
    - when: status.conditions[type=Failed].status == True
      state: Failed
      message: status.conditions[type=Failed].message
    - {when: "status.conditions[type=Succeeded].status == True", state: Succeeded}
    - {when: "status.conditions[type=DeploymentReady].status == False", state: Progressing}
    - {when: "status.conditions[type=Running].status == True", state: Ready}
    - {when: "status.conditions[type=Running].status != True", state: Progressing}
