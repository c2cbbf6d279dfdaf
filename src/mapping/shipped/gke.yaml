# kubernetes/ingress-gce 14988384e and 35f86cfab: pkg/apis/backendconfig and frontendconfig. The status has no fields.
- group: cloud.google.com
  kinds: [BackendConfig]
  readyIfExists: true

- group: networking.gke.io
  kinds: [FrontendConfig]
  readyIfExists: true

# GoogleCloudPlatform/gke-managed-certs 07388f4cc: CopyStatus (pkg/controller/certificates) and the words in pkg/config.
# The word is that of the cloud's certificate. A domain may be FailedNotVisible while that is still being provisioned.
- group: networking.gke.io
  kinds: [ManagedCertificate]
  resources: [managedcertificates]
  states:
    - field: status.certificateStatus
      words:
        Ready: [Active]
        Progressing: [Provisioning]
        NotReady: [ProvisioningFailed, RenewalFailed]
        Failed: [ProvisioningFailedPermanently]
      final: [ProvisioningFailedPermanently]
