{{- if and (include "statuslint.injectsBundle" .) (semverCompare ">=1.30-0" .Capabilities.KubeVersion.Version) }}
{{- $name := include "statuslint.name" . }}
# Holds statuslint to the caBundle of its registration, since RBAC cannot limit a patch to a field. With any other
# field, whoever has its token could have Secrets sent to them, or block every write. It applies to no one else.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "statuslint.clusterMetadata" . | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - operations: [UPDATE]
        apiGroups: [admissionregistration.k8s.io]
        apiVersions: ["*"]
        resources: [validatingwebhookconfigurations]
        resourceNames: [{{ $name }}]
  matchConditions:
    - name: by-statuslint
      expression: request.userInfo.?username.orValue('') == '{{ include "statuslint.user" . }}'
  validations:
    {{- range list "annotations" "finalizers" "generateName" "labels" "ownerReferences" }}
    - expression: object.metadata.?{{ . }} == oldObject.metadata.?{{ . }}
      message: statuslint may change only the caBundle, not metadata.{{ . }}
    {{- end }}
    {{- range list "name" "admissionReviewVersions" "clientConfig.?service" "clientConfig.?url" "failurePolicy" "matchConditions" "matchPolicy" "namespaceSelector" "objectSelector" "rules" "sideEffects" "timeoutSeconds" }}
    - expression: >-
        object.?webhooks.orValue([]).map(hook, hook.?{{ . }}) ==
        oldObject.?webhooks.orValue([]).map(hook, hook.?{{ . }})
      message: statuslint may change only the caBundle, not a webhook's {{ replace "?" "" . }}
    {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "statuslint.clusterMetadata" . | nindent 2 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
