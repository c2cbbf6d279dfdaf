# kedacore/keda 8b4f083ca: apis/keda/v1alpha1/condition_types.go, and the callers of its setters in controllers/keda
# and pkg/scaling. Ready speaks for the triggers, not for what is scaled. Active False only means that there is no work.
- group: keda.sh
  kinds: [ScaledJob]
  resources: [scaledjobs]
  dependents: ignored
  states: &states
    - {when: "status.conditions[type=Paused].status == True", state: Suspended}
    - when: status.conditions[type=Ready].reason == PartialTriggerError
      state: NotReady
      message: status.conditions[type=Ready].message
    - when: status.conditions[type=Fallback].status == True
      state: NotReady
      message: status.conditions[type=Fallback].message

# reconcileScaledObject (controllers/keda), RequestScale (pkg/scaling/executor) and ParseGVKR (apis/keda/v1alpha1).
# Ready is taken back when the target cannot be read or the autoscaler cannot be made, whatever their health. A pause
# skips both checks and deletes the autoscaler.
- group: keda.sh
  kinds: [ScaledObject]
  resources: [scaledobjects]
  dependents: ignored
  states: *states
  links:
    - relation: needs
      kinds: &targets [Deployment.apps, StatefulSet.apps]
      reference: spec.scaleTargetRef
      when: &scaling
        allOf:
          - status.conditions[type=Ready].status == True
          - status.conditions[type=Paused].status != True
          - status.conditions[type=Fallback].status != True
      promises: exist
    - relation: needs
      kinds: *targets
      reference: spec.scaleTargetRef
      when:
        anyOf:
          - status.conditions[type=Ready].reason == ErrorGettingCurrentReplicas
          - status.conditions[type=Ready].message contains 'scaleTargetRef'
    - relation: needs
      kinds: [HorizontalPodAutoscaler.autoscaling]
      name: status.hpaName
      when: *scaling
      promises: exist

# TriggerAuthenticationStatus only names their users.
- group: keda.sh
  kinds: [ClusterTriggerAuthentication, TriggerAuthentication]
  readyIfExists: true
