# kedacore/keda 8b4f083ca: apis/keda/v1alpha1/condition_types.go, and the callers of its setters in controllers/keda
# and pkg/scaling. Ready speaks for the triggers, not for what is scaled. Active False only means that there is no work.
- group: keda.sh
  kinds: [ScaledObject, ScaledJob]
  resources: [scaledobjects, scaledjobs]
  dependents: ignored
  states:
    - {when: "status.conditions[type=Paused].status == True", state: Suspended}
    - when: status.conditions[type=Ready].reason == PartialTriggerError
      state: NotReady
      message: status.conditions[type=Ready].message
    - when: status.conditions[type=Fallback].status == True
      state: NotReady
      message: status.conditions[type=Fallback].message
