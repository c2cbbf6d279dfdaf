{{- if eq .Values.certificates.mode "self" }}
# statuslint fills this in. It stands here so that uninstalling removes it.
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "statuslint.secretName" . }}
  labels:
    {{- include "statuslint.labels" . | nindent 4 }}
  namespace: {{ .Release.Namespace | quote }}
type: Opaque
{{- end }}
{{- if .Values.watcher.enabled }}
---
# statuslint fills this in. It stands here so that uninstalling removes it.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  {{- include "statuslint.metadata" . | nindent 2 }}
{{- end }}
