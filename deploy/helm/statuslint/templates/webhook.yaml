{{- if .Values.webhook.enabled }}
{{- $certificates := .Values.certificates }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "statuslint.clusterMetadata" . | nindent 2 }}
  {{- if eq $certificates.mode "certManager" }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ include "statuslint.name" . }}
  {{- end }}
webhooks:
  # Audit annotations are stored under this name.
  - name: status.statuslint.internal
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
    # A caBundle that is injected must not stand here, or every apply would reset it.
    clientConfig:
      service: {namespace: {{ .Release.Namespace | quote }}, name: {{ include "statuslint.name" . }}, path: /validate, port: 443}
      {{- if and (eq $certificates.mode "existingSecret") $certificates.existingSecret.caBundle }}
      caBundle: {{ $certificates.existingSecret.caBundle | b64enc }}
      {{- end }}
    # The webhook's own readiness is a pod status write.
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: {{ append .Values.webhook.excludedNamespaces .Release.Namespace | uniq | toJson }}
    {{- with .Values.webhook.objectSelector }}
    objectSelector: {{ toJson . }}
    {{- end }}
    # These would not be judged, so they need not wait for an answer.
    matchConditions:
      - name: not-an-edit-by-the-control-plane
        expression: >-
          (has(request.subResource) && request.subResource == 'status') ||
          !(request.userInfo.username.startsWith('system:node:') ||
          request.userInfo.username.startsWith('system:kube-') ||
          request.userInfo.username.startsWith('system:serviceaccount:kube-system:') ||
          request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ include "statuslint.name" . }}')
    # The API server resets the status on creation, unless a kind has no status subresource.
    rules:
      {{- range $kind := include "statuslint.kinds" . | fromYamlArray }}
      {{- $hasStatus := dig "statusSubresource" true $kind }}
      {{- $resources := list }}
      {{- range $kind.resources }}
      {{- $resources = append $resources . }}
      {{- if $hasStatus }}{{ $resources = append $resources (print . "/status") }}{{ end }}
      {{- if and $.Values.watcher.enabled (dig "scalable" true $kind) }}{{ $resources = append $resources (print . "/scale") }}{{ end }}
      {{- end }}
      - operations: [{{ if not $hasStatus }}CREATE, {{ end }}UPDATE, DELETE]
        apiGroups: [{{ $kind.group | quote }}]
        apiVersions: [{{ $kind.version }}]
        resources: [{{ join ", " $resources }}]
      {{- end }}
{{- end }}
