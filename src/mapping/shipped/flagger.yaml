# fluxcd/flagger 15bd6ad55: the phases in pkg/apis/flagger/v1beta1, and MakeStatusConditions (pkg/canary/status.go).
# Succeeded and Failed describe the last release, and the next one starts over. The Waiting phases need an approval.
- group: flagger.app
  kinds: [Canary]
  resources: [canaries]
  states:
    - {when: spec.suspend == true, state: Suspended}
    - field: status.phase
      words:
        Ready: [Initialized, Succeeded]
        Progressing: [Initializing, Progressing, Promoting, Finalising]
        Suspended: [Waiting, WaitingPromotion]
        Failed: [Failed]
        Terminating: [Terminating, Terminated]
      message: status.conditions[type=Promoted].message

# A canary only reads these, and nothing writes their status.
- group: flagger.app
  kinds: [AlertProvider, MetricTemplate]
  readyIfExists: true
