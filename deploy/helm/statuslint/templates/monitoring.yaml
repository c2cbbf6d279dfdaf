{{- $name := include "statuslint.name" . }}
{{- $labels := include "statuslint.labels" . | fromYaml }}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ merge dict .Values.serviceMonitor.labels $labels | toJson }}
spec:
  selector:
    matchLabels: {{ toJson $labels }}
  {{- if .Values.watcher.stateMetrics }}
  # Otherwise the namespace of an object is renamed, in favour of statuslint's own.
  endpoints: [{port: metrics, honorLabels: true}]
  {{- else }}
  endpoints: [{port: metrics}]
  {{- end }}
{{- end }}
{{- if .Values.alerts.enabled }}
{{- $groups := (.Files.Get "files/alerts.yaml" | fromYaml).groups }}
{{- range $group := $groups }}
{{- $rules := list }}
{{- range $group.rules }}
{{- if eq .alert "StatuslintObjectUnwell" }}{{ $_ := set . "for" ($.Values.alerts.unwellFor | default .for) }}{{ end }}
{{- if eq .alert "StatuslintFalseReady" }}{{ $_ := set . "for" ($.Values.alerts.falseReadyFor | default .for) }}{{ end }}
{{- if or $.Values.webhook.enabled (ne .alert "StatuslintNoReviews") }}{{ $rules = append $rules . }}{{ end }}
{{- end }}
{{- $_ := set $group "rules" $rules }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ merge dict .Values.alerts.labels $labels | toJson }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ merge dict .Values.dashboard.labels $labels | toJson }}
data:
  statuslint.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
