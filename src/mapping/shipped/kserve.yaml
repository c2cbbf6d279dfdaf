# kserve/kserve aaac4e294: PropagateStatus, PropagateRawStatus and PropagateModelStatus
# (pkg/apis/serving/v1beta1/inference_service_status.go). A model that is scaled to zero is InProgress beside Ready.
- group: serving.kserve.io
  kinds: [InferenceService]
  resources: [inferenceservices]
  # status.observedGeneration is copied from a Deployment or Knative Service, and says nothing of this object.
  observedGeneration: status.conditions[type=Ready].observedGeneration
  states:
    - {when: "status.conditions[type=Stopped].status == True", state: Suspended}
    - field: status.modelStatus.transitionStatus
      words: {Failed: [InvalidSpec], NotReady: [BlockedByFailedLoad]}
      message: status.modelStatus.lastFailureInfo.message
