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
  endpoints: [{port: metrics}]
{{- end }}
{{- if .Values.alerts.enabled }}
{{- $groups := (.Files.Get "files/alerts.yaml" | fromYaml).groups }}
{{- range $group := $groups }}
{{- $rules := list }}
{{- range $group.rules }}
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
