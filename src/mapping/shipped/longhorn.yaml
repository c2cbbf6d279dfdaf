# longhorn/longhorn-manager 5ddaa369f: VolumeState, VolumeRobustness and InstanceState (k8s/pkg/apis/longhorn/v1beta2).

# A detached volume is at rest: its robustness is unknown, and its engine and replicas are stopped.
- group: longhorn.io
  kinds: [Volume]
  resources: [volumes]
  dependents: ignored
  states:
    - {when: status.state == deleting, state: Terminating}
    - {when: status.robustness == faulted, state: NotReady}
    # IsVolumeReady (types/volumes.go). A standby volume restores for as long as it stands by.
    - when: {allOf: ["status.conditions[type=Scheduled].status == False", status.state == detached]}
      state: NotReady
    - {when: {allOf: [status.restoreRequired == true, status.isStandby != true]}, state: Progressing}
    - field: status.cloneStatus.state
      words: {Progressing: [initiated], NotReady: [failed]}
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

# RecurringJobStatus counts the runs.
- group: longhorn.io
  kinds: [RecurringJob]
  readyIfExists: true
  dependents: ignored

# BackupTargetSpec, in the same place. Every install has a default target, which has no URL until backups are set up.
- group: longhorn.io
  kinds: [BackupTarget]
  states:
    - {when: status.available == true, state: Ready}
    - {when: {exists: spec.backupTargetURL}, state: NotReady, message: "status.conditions[type=Unavailable].message"}
    - {when: status.available != true, state: Suspended}
