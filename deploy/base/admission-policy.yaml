# Generated from deploy/helm/statuslint by `make manifests`.
# Holds statuslint to the caBundle of its registration, since RBAC cannot limit a patch to a field. With any other
# field, whoever has its token could have Secrets sent to them, or block every write. It applies to no one else.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: statuslint
  labels:
    app.kubernetes.io/name: statuslint
    app.kubernetes.io/instance: "statuslint"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - operations: [UPDATE]
        apiGroups: [admissionregistration.k8s.io]
        apiVersions: ["*"]
        resources: [validatingwebhookconfigurations]
        resourceNames: [statuslint]
  matchConditions:
    - name: by-statuslint
      expression: request.userInfo.?username.orValue('') == 'system:serviceaccount:statuslint:statuslint'
  validations:
    - expression: object.metadata.?annotations == oldObject.metadata.?annotations
      message: statuslint may change only the caBundle, not metadata.annotations
    - expression: object.metadata.?finalizers == oldObject.metadata.?finalizers
      message: statuslint may change only the caBundle, not metadata.finalizers
    - expression: object.metadata.?generateName == oldObject.metadata.?generateName
      message: statuslint may change only the caBundle, not metadata.generateName
    - expression: object.metadata.?labels == oldObject.metadata.?labels
      message: statuslint may change only the caBundle, not metadata.labels
    - expression: object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
      message: statuslint may change only the caBundle, not metadata.ownerReferences
    - expression: >-
        object.?webhooks.orValue([]).map(hook, hook.?name) ==
        oldObject.?webhooks.orValue([]).map(hook, hook.?name)
      message: statuslint may change only the caBundle, not a webhook's name
    - expression: >-
        object.?webhooks.orValue([]).map(hook, hook.?admissionReviewVersions) ==
        oldObject.?webhooks.orValue([]).map(hook, hook.?admissionReviewVersions)
      message: statuslint may change only the caBundle, not a webhook's admissionReviewVersions
    - expression: >-
        object.?webhooks.orValue([]).map(hook, hook.?clientConfig.?service) ==
        oldObject.?webhooks.orValue([]).map(hook, hook.?clientConfig.?service)
      message: statuslint may change only the caBundle, not a webhook's clientConfig.service
    - expression: >-
        object.?webhooks.orValue([]).map(hook, hook.?clientConfig.?url) ==
        oldObject.?webhooks.orValue([]).map(hook, hook.?clientConfig.?url)
      message: statuslint may change only the caBundle, not a webhook's clientConfig.url
    - expression: >-
        object.?webhooks.orValue([]).map(hook, hook.?failurePolicy) ==
        oldObject.?webhooks.orValue([]).map(hook, hook.?failurePolicy)
      message: statuslint may change only the caBundle, not a webhook's failurePolicy
    - expression: >-
        object.?webhooks.orValue([]).map(hook, hook.?matchConditions) ==
        oldObject.?webhooks.orValue([]).map(hook, hook.?matchConditions)
      message: statuslint may change only the caBundle, not a webhook's matchConditions
    - expression: >-
        object.?webhooks.orValue([]).map(hook, hook.?matchPolicy) ==
        oldObject.?webhooks.orValue([]).map(hook, hook.?matchPolicy)
      message: statuslint may change only the caBundle, not a webhook's matchPolicy
    - expression: >-
        object.?webhooks.orValue([]).map(hook, hook.?namespaceSelector) ==
        oldObject.?webhooks.orValue([]).map(hook, hook.?namespaceSelector)
      message: statuslint may change only the caBundle, not a webhook's namespaceSelector
    - expression: >-
        object.?webhooks.orValue([]).map(hook, hook.?objectSelector) ==
        oldObject.?webhooks.orValue([]).map(hook, hook.?objectSelector)
      message: statuslint may change only the caBundle, not a webhook's objectSelector
    - expression: >-
        object.?webhooks.orValue([]).map(hook, hook.?rules) ==
        oldObject.?webhooks.orValue([]).map(hook, hook.?rules)
      message: statuslint may change only the caBundle, not a webhook's rules
    - expression: >-
        object.?webhooks.orValue([]).map(hook, hook.?sideEffects) ==
        oldObject.?webhooks.orValue([]).map(hook, hook.?sideEffects)
      message: statuslint may change only the caBundle, not a webhook's sideEffects
    - expression: >-
        object.?webhooks.orValue([]).map(hook, hook.?timeoutSeconds) ==
        oldObject.?webhooks.orValue([]).map(hook, hook.?timeoutSeconds)
      message: statuslint may change only the caBundle, not a webhook's timeoutSeconds
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: statuslint
  labels:
    app.kubernetes.io/name: statuslint
    app.kubernetes.io/instance: "statuslint"
spec:
  policyName: statuslint
  validationActions: [Deny]
