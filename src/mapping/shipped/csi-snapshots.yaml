# kubernetes-csi/external-snapshotter afb2f0d85: client/apis/volumesnapshot/v1/types.go and updateSnapshotStatus
# (pkg/common-controller/snapshot_controller.go). The controllers try again after an error, so none is final.
- group: snapshot.storage.k8s.io
  kinds: [VolumeSnapshot]
  resources: [volumesnapshots]
  # The snapshot controller is installed apart from the CRDs, and is often missing.
  unreported:
    allOf:
      - status.boundVolumeSnapshotContentName == ''
      - status.error.message == ''
      - status.readyToUse != true
  states: &states
    - {when: status.readyToUse == true, state: Ready}
    - {when: {exists: status.error}, state: NotReady, message: status.error.message}
    - {when: status.readyToUse != true, state: Progressing}

- group: snapshot.storage.k8s.io
  kinds: [VolumeSnapshotContent]
  resources: [volumesnapshotcontents]
  states: *states
