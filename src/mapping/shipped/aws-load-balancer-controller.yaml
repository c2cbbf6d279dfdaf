# kubernetes-sigs/aws-load-balancer-controller 225f44568: reconcileTargetGroupBinding (controllers/elbv2).
# A pass that went well writes the observed generation and nothing else. Ready is set only when a cleanup fails.
- group: elbv2.k8s.aws
  kinds: [TargetGroupBinding]
  states:
    - {when: status.observedGeneration > 0, state: Ready}

# apis/elbv2/v1beta1 gives these no status.
- group: elbv2.k8s.aws
  kinds: [ALBTargetControlConfig, IngressClassParams]
  readyIfExists: true

# The controllers of these in controllers/gateway write no status, but for a listener rule's `accepted`.
- group: gateway.k8s.aws
  kinds: [LoadBalancerConfiguration, TargetGroupConfiguration]
  readyIfExists: true

- group: gateway.k8s.aws
  kinds: [ListenerRuleConfiguration]
  readyIfExists: true
  states:
    - {when: status.accepted == false, state: NotReady, message: status.message}
