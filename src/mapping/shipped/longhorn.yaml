# longhorn/longhorn-manager 5ddaa369f: VolumeState, VolumeRobustness and InstanceState (k8s/pkg/apis/longhorn/v1beta2).

# A detached volume is at rest: its robustness is unknown, and its engine and replicas are stopped.
- group: longhorn.io
  kinds: [Volume]
  resources: [volumes]
  dependents: ignored
  states:
    - {when: status.state == deleting, state: Terminating}
    - {when: status.robustness == faulted, state: NotReady}
    - field: status.state
      words: {Progressing: [creating, attaching, detaching], Ready: [detached]}
    - field: status.robustness
      words: {Ready: [healthy], NotReady: [degraded]}

- group: longhorn.io
  kinds: [Engine, Replica]
  resources: [engines, replicas]
  states:
    - field: status.currentState
      words: {Ready: [running], Progressing: [starting, stopping], Suspended: [stopped, suspended], NotReady: [error]}
