# kubeflow/trainer v1.9.2: setCondition, filterOutCondition (pkg/util/status.go) and ReconcileJobs
# (pkg/controller.v1/common/job.go). TFJob's UpdateJobStatus can set Succeeded and then Failed in one pass, when a worker
# fails as the chief finishes. That is reported: readers disagree on the outcome of such a job.
- group: kubeflow.org
  kinds: [JAXJob, PaddleJob, PyTorchJob, TFJob, XGBoostJob]
  resources: [jaxjobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs]
  exclusiveConditions:
    - [Running, Succeeded, Failed]
    - [Running, Restarting]
  terminalConditions: [Succeeded, Failed]
  states:
    - when: status.conditions[type=Failed].status == True
      state: Failed
      final: true
      message: status.conditions[type=Failed].message
    - {when: "status.conditions[type=Succeeded].status == True", state: Succeeded, final: true}
    - {when: "status.conditions[type=Suspended].status == True", state: Suspended}
    - {when: "status.conditions[type=Succeeded].status != True", state: Progressing}
  expectations:
    # One of these roles decides the outcome, and a finished job's counts are not taken again.
    - when: status.conditions[type=Succeeded].status == True
      require:
        - anyOf:
            - status.replicaStatuses.Worker.succeeded > 0
            - status.replicaStatuses.Master.succeeded > 0
            - status.replicaStatuses.Chief.succeeded > 0

# kubeflow/mpi-operator caa3c47fc: syncHandler and updateMPIJobStatus (pkg/controller/mpi_job_controller.go); and the
# function of that name in kubeflow/trainer v1.9.2. An evicted worker sets Failed with no completionTime. The launcher
# goes on, and may still succeed; some releases set Running beside that Failed.
- group: kubeflow.org
  kinds: [MPIJob]
  resources: [mpijobs]
  exclusiveConditions:
    - [Succeeded, Failed]
    - [Running, Succeeded]
    - [Running, Restarting]
  terminalConditions: [Succeeded]
  states:
    - when: {allOf: ["status.conditions[type=Failed].status == True", {exists: status.completionTime}]}
      state: Failed
      final: true
      message: status.conditions[type=Failed].message
    - when: status.conditions[type=Failed].status == True
      state: NotReady
      message: status.conditions[type=Failed].message
    - {when: "status.conditions[type=Succeeded].status == True", state: Succeeded, final: true}
    - {when: "status.conditions[type=Suspended].status == True", state: Suspended}
    - {when: "status.conditions[type=Succeeded].status != True", state: Progressing}

# kubeflow/trainer 8c0f5059b: Reconcile (pkg/controller/trainjob_controller.go) and Status
# (pkg/runtime/framework/plugins/jobset/jobset.go), which copies the JobSet's verdict. Failed is left out of the
# terminal conditions because it also reports a runtime that is not supported, which an upgrade can cure.
- group: trainer.kubeflow.org
  kinds: [TrainJob]
  resources: [trainjobs]
  exclusiveConditions:
    - [Complete, Failed]
  terminalConditions: [Complete]
  states:
    - when: status.conditions[type=Failed].reason == TrainingRuntimeNotSupported
      state: Failed
      message: status.conditions[type=Failed].message
    - when: status.conditions[type=Failed].status == True
      state: Failed
      final: true
      message: status.conditions[type=Failed].message
    - {when: "status.conditions[type=Complete].status == True", state: Succeeded, final: true}
    - {when: "status.conditions[type=Suspended].status == True", state: Suspended}
    - {when: "status.conditions[type=Complete].status != True", state: Progressing}
