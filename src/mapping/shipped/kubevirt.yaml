# kubevirt/api c3275b318: VirtualMachineStatus, the phases, and IsFinal (core/v1/types.go).
- group: kubevirt.io
  kinds: [VirtualMachine]
  resources: [virtualmachines]
  # status.observedGeneration is the generation that the running guest was started from, and lags until a restart.
  observedGeneration: status.conditions[type=Ready].observedGeneration
  states:
    - when: {allOf: ["status.conditions[type=Ready].status == False", status.printableStatus == Running]}
      state: NotReady
      message: status.conditions[type=Ready].message
    - field: status.printableStatus
      words:
        Ready: [Running]
        Progressing: [Provisioning, Starting, Stopping, Migrating, WaitingForVolumeBinding, WaitingForReceiver]
        NotReady:
          [CrashLoopBackOff, ErrorUnschedulable, ErrImagePull, ImagePullBackOff, ErrorPvcNotFound, DataVolumeError]
        Suspended: [Stopped, Paused]
        Terminating: [Terminating]
        Unknown: [Unknown]

# A running instance is judged by its Paused and Ready conditions.
- group: kubevirt.io
  kinds: [VirtualMachineInstance]
  resources: [virtualmachineinstances]
  states:
    - field: status.phase
      words: {Progressing: [Pending, Scheduling, Scheduled, WaitingForSync], Succeeded: [Succeeded], Failed: [Failed]}
      final: [Succeeded, Failed]
      message: status.reason

- group: kubevirt.io
  kinds: [VirtualMachineInstanceMigration]
  resources: [virtualmachineinstancemigrations]
  states:
    - field: status.phase
      words:
        Progressing:
          [Pending, Scheduling, Scheduled, PreparingTarget, TargetReady, Running, WaitingForSync, Synchronizing]
        Succeeded: [Succeeded]
        Failed: [Failed]
      final: [Succeeded, Failed]
