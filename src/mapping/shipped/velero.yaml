# vmware-tanzu/velero d30d389b5: the phases in pkg/apis/velero, the CRDs in config/crd, and the backup finalizer and
# deletion controllers (pkg/controller). No kind has a status subresource.

# Nothing is run again: a finished backup changes only to Deleting.
- group: velero.io
  kinds: [Backup, Restore]
  resources: [backups, restores]
  statusSubresource: false
  states:
    - when: status.phase == FailedValidation
      state: Failed
      final: true
      message: status.validationErrors[0]
    - field: status.phase
      words:
        Progressing:
          - New
          - Queued
          - ReadyToStart
          - InProgress
          - WaitingForPluginOperations
          - WaitingForPluginOperationsPartiallyFailed
          - Finalizing
          - FinalizingPartiallyFailed
        Succeeded: [Completed]
        Failed: [Failed, PartiallyFailed]
        Terminating: [Deleting]
      final: [Completed, Failed, PartiallyFailed]
      message: status.failureReason

- group: velero.io
  kinds: [DataDownload, DataUpload, PodVolumeBackup, PodVolumeRestore]
  resources: [datadownloads, datauploads, podvolumebackups, podvolumerestores]
  statusSubresource: false
  states:
    - field: status.phase
      words:
        Progressing: [New, Accepted, Prepared, InProgress, Canceling]
        Succeeded: [Completed]
        Failed: [Failed, Canceled]
      message: status.message

# A schedule may own its backups, and works whatever became of them.
- group: velero.io
  kinds: [Schedule]
  resources: [schedules]
  statusSubresource: false
  dependents: ignored
  states:
    - {when: spec.paused == true, state: Suspended}
    - field: status.phase
      words: {Ready: [Enabled], Progressing: [New], Failed: [FailedValidation]}
      message: status.validationErrors[0]

- group: velero.io
  kinds: [BackupRepository, BackupStorageLocation]
  resources: [backuprepositories, backupstoragelocations]
  statusSubresource: false
  states:
    - field: status.phase
      words: {Ready: [Ready, Available], Progressing: [New], NotReady: [NotReady, Unavailable]}
      message: status.message

# Its status is a signed link to a whole backup.
- group: velero.io
  kinds: [DownloadRequest]
  secretStatus: true

# Its CRD has a phase, which is usually left unset.
- group: velero.io
  kinds: [VolumeSnapshotLocation]
  readyIfExists: true
  statusSubresource: false
  states:
    - {when: status.phase == Unavailable, state: NotReady}
