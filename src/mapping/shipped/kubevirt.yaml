# kubevirt/api c3275b318: VirtualMachineStatus, the phases, and IsFinal (core/v1/types.go).
# The links are from kubevirt/kubevirt d923fdb815.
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
  # The isVirtualMachineStatus functions (pkg/virt-controller/watch/vm). A machine owns only the data volumes that it
  # has templates for, and HasDataVolumeErrors (pkg/storage/types) passes over one that is gone.
  links:
    - relation: needs
      kinds: [PersistentVolumeClaim]
      name: spec.template.spec.volumes[].persistentVolumeClaim.claimName
      when: {anyOf: [status.printableStatus == WaitingForVolumeBinding, status.printableStatus == ErrorPvcNotFound]}
    - relation: needs
      kinds: [DataVolume.cdi.kubevirt.io]
      name: spec.template.spec.volumes[].dataVolume.name
      when: {anyOf: [status.printableStatus == Provisioning, status.printableStatus == DataVolumeError]}
      optional: true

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
  # createTargetPod (pkg/virt-controller/watch/migration). The pod belongs to the instance, and outlives the migration.
  links:
    - relation: needs
      kinds: [Pod]
      labels: {kubevirt.io/migrationJobUID: $uid}
      when: status.phase == Scheduling
      optional: true

# injectOperatorMetadata and isReady (pkg/virt-operator). The components have no owner. Available stays True during an
# update, so it promises nothing of them.
- group: kubevirt.io
  kinds: [KubeVirt]
  resources: [kubevirts]
  links:
    - relation: manages
      kinds: [Deployment.apps, DaemonSet.apps]
      labels: {app.kubernetes.io/managed-by: virt-operator}
      optional: true
