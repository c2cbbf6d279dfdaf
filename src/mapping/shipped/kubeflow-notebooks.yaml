# kubeflow/kubeflow v1.10.0: createNotebookStatus (components/notebook-controller/controllers/notebook_controller.go).
# The conditions are a copy of the pod's. Early releases keep a log of container states there, with no status.
- group: kubeflow.org
  kinds: [Notebook]
  resources: [notebooks]
  conditionHistory: true
  conditionStatuses: [""]
  states:
    - {when: status.readyReplicas > 0, state: Ready}
    - field: status.containerState.waiting.reason
      words:
        Progressing: [ContainerCreating, PodInitializing]
        NotReady: [CrashLoopBackOff, ErrImagePull, ImagePullBackOff, CreateContainerConfigError]
      message: status.containerState.waiting.message
    - {when: {exists: status.containerState.running}, state: NotReady}
  expectations:
    # Without the pod's Ready condition, nothing tells a reader that the running notebook cannot be reached.
    - when: {exists: status.containerState.running}
      require:
        - anyOf: [status.readyReplicas > 0, {exists: "status.conditions[type=Ready]"}]
