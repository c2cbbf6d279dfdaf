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
  # In the same file: syncReadySnapshot takes readyToUse back when the content is missing or names another snapshot, and
  # needsUpdateSnapshotStatus has the snapshot follow the content. The claim is needed only until the content is made.
  links:
    - relation: requires
      kinds: [VolumeSnapshotContent.snapshot.storage.k8s.io]
      name: status.boundVolumeSnapshotContentName
      promises: exist
      backReference: spec.volumeSnapshotRef
      blamedBy: {allOf: [status.readyToUse != true, status.error.message == '']}
    - relation: needs
      kinds: [VolumeSnapshotContent.snapshot.storage.k8s.io]
      name: spec.source.volumeSnapshotContentName
      when: &unbound status.boundVolumeSnapshotContentName == ''
    - relation: needs
      kinds: [PersistentVolumeClaim]
      name: spec.source.persistentVolumeClaimName
      when: *unbound

- group: snapshot.storage.k8s.io
  kinds: [VolumeSnapshotContent]
  resources: [volumesnapshotcontents]
  states: *states
  # syncContent: without a uid the content is only reserved for a snapshot, and a retained one outlives its snapshot.
  links:
    - relation: needs
      kinds: [VolumeSnapshot.snapshot.storage.k8s.io]
      reference: spec.volumeSnapshotRef
      when: {allOf: [status.readyToUse == true, {exists: spec.volumeSnapshotRef.uid}]}
      optional: true
      backReference: status.boundVolumeSnapshotContentName

# It has no status.
- group: snapshot.storage.k8s.io
  kinds: [VolumeSnapshotClass]
  readyIfExists: true
