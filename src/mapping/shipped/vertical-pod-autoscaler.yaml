# kubernetes/autoscaler 55c37cd5eb, in vertical-pod-autoscaler/pkg: the conditions in apis/autoscaling.k8s.io/v1, and
# getSelector (recommender/input/cluster_feeder.go). A target that cannot be read shows as ConfigUnsupported. A
# recommendation says nothing of the target's health.
- group: autoscaling.k8s.io
  kinds: [VerticalPodAutoscaler]
  resources: [verticalpodautoscalers]
  states:
    - when: status.conditions[type=ConfigUnsupported].status == True
      state: NotReady
      message: status.conditions[type=ConfigUnsupported].message
    - {when: "status.conditions[type=RecommendationProvided].status == True", state: Ready}
  links:
    - relation: needs
      reference: spec.targetRef
      when: status.conditions[type=ConfigUnsupported].message contains 'Cannot read targetRef'
