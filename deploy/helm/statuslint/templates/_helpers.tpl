{{- define "statuslint.name" -}}
{{ ternary .Release.Name (printf "%s-statuslint" .Release.Name) (contains "statuslint" .Release.Name) | trunc 55 | trimSuffix "-" }}
{{- end }}

{{- define "statuslint.labels" -}}
app.kubernetes.io/name: statuslint
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The metadata of an object of the whole cluster. */}}
{{- define "statuslint.clusterMetadata" -}}
name: {{ include "statuslint.name" . }}
labels:
  {{- include "statuslint.labels" . | nindent 2 }}
{{- end }}

{{- define "statuslint.metadata" -}}
{{ include "statuslint.clusterMetadata" . }}
namespace: {{ .Release.Namespace | quote }}
{{- end }}

{{- define "statuslint.host" -}}
{{ include "statuslint.name" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{- define "statuslint.secretName" -}}
{{- if eq .Values.certificates.mode "existingSecret" -}}
{{ required "certificates.existingSecret.name must name a Secret" .Values.certificates.existingSecret.name }}
{{- else if eq .Values.certificates.mode "certManager" -}}
{{ include "statuslint.name" . }}-issued
{{- else -}}
{{ include "statuslint.name" . }}-tls
{{- end -}}
{{- end }}

{{/* The classes that get Events, separated by commas. */}}
{{- define "statuslint.eventClasses" -}}
{{- $classes := list }}
{{- range $class, $on := .Values.watcher.events }}{{ if $on }}{{ $classes = append $classes $class }}{{ end }}{{ end }}
{{- join "," $classes }}
{{- end }}

{{/* Every kind that is judged, for both the webhook and RBAC. */}}
{{- define "statuslint.kinds" -}}
- {group: "", version: v1, resources: [pods], scalable: false}
- {group: "", version: v1, resources: [replicationcontrollers]}
- {group: apps, version: v1, resources: [deployments, replicasets, statefulsets]}
- {group: apps, version: v1, resources: [daemonsets], scalable: false}
- {group: batch, version: v1, resources: [jobs, cronjobs], scalable: false}
- {group: leaderworkerset.x-k8s.io, version: v1, resources: [leaderworkersets]}
{{- if .Values.mappedResources }}
{{ .Files.Get "files/mapped-resources.yaml" }}
{{- end }}
{{- range .Values.customResources }}
- {{ merge (dict "resources" (list .resource)) . | toJson }}
{{- end }}
{{- end }}
