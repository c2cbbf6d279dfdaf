{{- $name := include "statuslint.name" . }}
{{- $watcher := .Values.watcher }}
{{- $events := and $watcher.enabled (include "statuslint.eventClasses" .) }}
{{- $writes := or $events (and $watcher.enabled $watcher.annotate) }}
{{- $selfManaged := eq .Values.certificates.mode "self" }}
{{- $injects := and $selfManaged .Values.webhook.enabled }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "statuslint.metadata" . | nindent 2 }}
{{- if or $watcher.enabled $injects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "statuslint.clusterMetadata" . | nindent 2 }}
rules:
  {{- if $watcher.enabled }}
  {{- range include "statuslint.kinds" . | fromYamlArray }}
  - apiGroups: [{{ .group | quote }}]
    resources: [{{ join ", " .resources }}]
    verbs: [list, watch{{ if $watcher.annotate }}, patch{{ end }}]
  {{- end }}
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  {{- end }}
  {{- if $events }}
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, get, patch]
  {{- end }}
  {{- if $injects }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [get, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "statuslint.clusterMetadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects: [{kind: ServiceAccount, namespace: {{ .Release.Namespace | quote }}, name: {{ $name }}}]
{{- end }}
{{- if or $writes $selfManaged }}
---
# RBAC cannot limit `create` to a name. It is needed only to put back what someone has deleted.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "statuslint.metadata" . | nindent 2 }}
rules:
  {{- if $selfManaged }}
  - {apiGroups: [""], resources: [secrets], resourceNames: [{{ include "statuslint.secretName" . }}], verbs: [get, update]}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  {{- end }}
  {{- if $writes }}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ $name }}], verbs: [get, update]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "statuslint.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects: [{kind: ServiceAccount, namespace: {{ .Release.Namespace | quote }}, name: {{ $name }}}]
{{- end }}
