# projectcontour/contour 0593def4f: ProxyUpdate.Mutate (internal/status/proxystatus.go). The CRD's default is
# NotReconciled. A proxy is invalid or orphaned also for want of another object, so neither is final. The cause is in
# the errors of the condition.
- group: projectcontour.io
  kinds: [HTTPProxy]
  unreported: {anyOf: [status.currentStatus == NotReconciled, status.currentStatus == '']}
  states:
    - field: status.currentStatus
      words: {Ready: [valid], NotReady: [invalid, orphaned]}
      message: status.conditions[type=Valid].errors[0].message

# Its CRD allows conditions, and it takes effect without any.
- group: projectcontour.io
  kinds: [TLSCertificateDelegation]
  readyIfExists: true
  states:
    - {when: "status.conditions[type=Valid].status == False", state: NotReady}
