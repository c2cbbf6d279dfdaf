# cert-manager/cert-manager 2d0d7f7f7: NewReadinessPolicyChain (internal/controller/certificates/policies), ProcessItem
# (pkg/controller/certificates/readiness), pkg/apis/certmanager/v1/types_certificaterequest.go,
# ValidateCertificateRequestApprovalCondition (internal/apis/certmanager/validation) and pkg/apis/acme/v1/types_order.go.

# Ready speaks of the stored certificate alone, and rightly stays True while a renewal waits or fails.
- group: cert-manager.io
  kinds: [Certificate]
  resources: [certificates]
  dependents: ignored
  states:
    - {when: "status.conditions[type=Ready].status == True", state: Ready}
    - {when: "status.conditions[type=Ready].reason == Expired", state: NotReady}
    - {when: "status.conditions[type=Issuing].status == True", state: Progressing}
    # It tries again after a back-off.
    - {when: "status.conditions[type=Issuing].status == False", state: NotReady}
  expectations:
    - when: status.conditions[type=Ready].status == True
      require: [status.notAfter > now]

- group: cert-manager.io
  kinds: [CertificateRequest]
  resources: [certificaterequests]
  exclusiveConditions:
    - [Approved, Denied]
  terminalConditions: [Approved, Denied]
  states:
    - {when: "status.conditions[type=Denied].status == True", state: Failed, final: true}
    - {when: "status.conditions[type=InvalidRequest].status == True", state: Failed}
    - {when: "status.conditions[type=Ready].status == True", state: Ready}
    - field: status.conditions[type=Ready].reason
      words: {Failed: [Failed, Denied]}
      final: [Failed, Denied]
      message: status.conditions[type=Ready].message
    - {when: "status.conditions[type=Ready].status != True", state: Progressing}
  claims:
    - when: status.conditions[type=Ready].status == True
      require: [{exists: status.certificate}]

# The words are ACME's: `ready` means that the order can now be finalized. A valid order still turns to `errored`
# when its certificate cannot be fetched.
- group: acme.cert-manager.io
  kinds: [Challenge, Order]
  resources: [challenges, orders]
  states:
    - field: status.state
      words:
        Progressing: [pending, processing, ready]
        Succeeded: [valid]
        Failed: [invalid, expired, errored]
      final: [invalid, expired, errored]
      message: status.reason
