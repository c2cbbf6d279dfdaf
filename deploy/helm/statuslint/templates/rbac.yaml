{{- $name := include "statuslint.name" . }}
{{- $watcher := .Values.watcher }}
{{- $events := and $watcher.enabled (include "statuslint.eventClasses" .) }}
{{- $reports := and $watcher.enabled $watcher.openReports }}
{{- $writes := or $events $reports (and $watcher.enabled $watcher.annotate) }}
{{- $selfManaged := eq .Values.certificates.mode "self" }}
{{- $injects := include "statuslint.injectsBundle" . }}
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
    resources: [namespaces, nodes]
    verbs: [list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
  # What Services and claims are linked to.
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list, watch]
  # The kinds that have a mapping or are named.
  {{- range $group, $resources := include "statuslint.readResources" . | fromJson }}
  - apiGroups: [{{ $group | quote }}]
    resources: {{ toJson $resources }}
    verbs: [list, watch]
  {{- end }}
  {{- with include "statuslint.readGroups" . | fromJsonArray }}
  # Without `get`, which on "*" would open subresources such as consoles and proxies.
  - apiGroups:
      {{- toYaml . | nindent 6 }}
    resources: ["*"]
    verbs: [list, watch]
  {{- end }}
  {{- end }}
  {{- if $events }}
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, get, patch]
  {{- end }}
  {{- if and $watcher.enabled $watcher.stateMetrics }}
  # Only Events tell that a create is refused, or that a volume's Secret is missing.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  {{- end }}
  {{- if $reports }}
  - apiGroups: [openreports.io]
    resources: [reports, clusterreports]
    verbs: [list, create, patch, delete]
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
{{- if and $watcher.enabled $watcher.viewRole }}
---
# What operators add to the role `view`. The rules that Kubernetes itself gives that role read ConfigMaps and logs.
# The control plane fills in `rules`, which must not stand here, or every apply would reset them.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-operators
  labels:
    {{- include "statuslint.labels" . | nindent 4 }}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
      matchExpressions: [{key: kubernetes.io/bootstrapping, operator: DoesNotExist}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}-operators
  labels:
    {{- include "statuslint.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}-operators}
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
