# cert-manager/cert-manager 2d0d7f7f7: NewReadinessPolicyChain (internal/controller/certificates/policies), ProcessItem
# (pkg/controller/certificates/readiness), pkg/apis/certmanager/v1/types_certificaterequest.go,
# ValidateCertificateRequestApprovalCondition (internal/apis/certmanager/validation) and pkg/apis/acme/v1/types_order.go.
# The links: GetGenericIssuer (pkg/issuer/helper.go), and Sync in certificaterequests, acmeorders and acmechallenges
# (pkg/controller).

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
  links:
    - relation: needs
      kinds: &issuers [Issuer.cert-manager.io, ClusterIssuer.cert-manager.io]
      reference: spec.issuerRef
      when: status.conditions[type=Ready].status != True

- group: cert-manager.io
  kinds: [ClusterIssuer, Issuer]
  resources: [clusterissuers, issuers]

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
  # Every wait has the reason Pending, so only the message tells one for the issuer from one for an order.
  links:
    - relation: needs
      kinds: *issuers
      reference: spec.issuerRef
      when: status.conditions[type=Ready].reason == Pending
      blamedBy:
        anyOf:
          - allOf:
              - status.conditions[type=Ready].message contains ' issuer '
              - status.conditions[type=Ready].message contains ' Ready'
          - status.conditions[type=Ready].message contains 'Issuer" not found'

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
  links:
    - relation: needs
      kinds: *issuers
      reference: spec.issuerRef
      when: {allOf: [status.state != valid, status.state != invalid, status.state != expired, status.state != errored]}
