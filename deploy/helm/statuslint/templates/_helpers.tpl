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

{{/* Every kind whose status writes are reviewed, for both the webhook and RBAC. */}}
{{- define "statuslint.kinds" -}}
- {group: "", resources: [pods], scalable: false}
- {group: "", resources: [replicationcontrollers]}
- {group: apps, resources: [deployments, replicasets, statefulsets]}
- {group: apps, resources: [daemonsets], scalable: false}
- {group: batch, resources: [jobs, cronjobs], scalable: false}
- {group: leaderworkerset.x-k8s.io, resources: [leaderworkersets]}
{{- if .Values.mappedResources }}
{{ .Files.Get "files/mapped-resources.yaml" }}
{{- end }}
{{- range .Values.customResources }}
- {{ merge (dict "resources" (list .resource)) . | toJson }}
{{- end }}
{{- end }}

{{/* The resources that the watcher may read beside the reviewed kinds, as a map in JSON from a group to their names. */}}
{{- define "statuslint.readResources" -}}
{{- $shipped := .Files.Get "files/shipped-mappings.yaml" | fromYaml }}
{{- $grants := concat $shipped.builtIn (.Values.config.mappings | default list) }}
{{- if .Values.mappedResources }}
{{- $grants = concat $grants $shipped.custom }}
{{- end }}
{{- range .Values.watcher.readResources }}
{{- $parts := splitList "." . }}
{{- $grants = append $grants (dict "group" (rest $parts | join ".") "resources" (list (first $parts))) }}
{{- end }}
{{- $byGroup := dict }}
{{- range $grant := $grants }}
{{- $group := $grant.group | default "" }}
{{- range $grant.resources }}
{{- if or (eq $group "*") (eq . "*") (and (eq $group "") (eq . "secrets")) }}
{{- fail (printf "the resource %q of the group %q in watcher.readResources or config.mappings is a wildcard, or would grant Secrets" . $group) }}
{{- end }}
{{- $_ := set $byGroup $group (append (get $byGroup $group | default list) . | uniq) }}
{{- end }}
{{- end }}
{{- toJson $byGroup }}
{{- end }}

{{/* The API groups of which the watcher may read everything, as a list in JSON. */}}
{{- define "statuslint.readGroups" -}}
{{- $groups := .Values.watcher.readGroups | default list }}
{{- if or (has "" $groups) (has "*" $groups) (has nil $groups) }}
{{- fail "watcher.readGroups must not hold \"\" or \"*\", which would grant Secrets" }}
{{- end }}
{{- $groups | uniq | sortAlpha | toJson }}
{{- end }}

{{/* "true" if statuslint writes the caBundle of its own registration, else empty. */}}
{{- define "statuslint.injectsBundle" -}}
{{ if and .Values.webhook.enabled (eq .Values.certificates.mode "self") }}true{{ end }}
{{- end }}

{{- define "statuslint.user" -}}
system:serviceaccount:{{ .Release.Namespace }}:{{ include "statuslint.name" . }}
{{- end }}

{{- define "statuslint.excludedNamespaces" -}}
{{ append .Values.webhook.excludedNamespaces .Release.Namespace | uniq | toJson }}
{{- end }}

{{/* The match condition that leaves the excluded namespaces out. */}}
{{- define "statuslint.namespaceCondition" -}}
# A namespaceSelector would fail the delete of any object that has outlived its namespace.
- name: not-in-an-excluded-namespace
  expression: >-
    !has(request.namespace) || !(request.namespace in {{ include "statuslint.excludedNamespaces" . }})
{{- end }}

{{/* What both webhooks have in common. */}}
{{- define "statuslint.webhook" -}}
{{- $certificates := .Values.certificates -}}
admissionReviewVersions: [v1]
sideEffects: None
failurePolicy: Ignore
# Otherwise the API server may convert an object for us, and a failed conversion fails the write.
matchPolicy: Exact
timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
# A caBundle that is injected must not stand here, or every apply would reset it.
clientConfig:
  service: {namespace: {{ .Release.Namespace | quote }}, name: {{ include "statuslint.name" . }}, path: /validate, port: 443}
  {{- if and (eq $certificates.mode "existingSecret") $certificates.existingSecret.caBundle }}
  caBundle: {{ $certificates.existingSecret.caBundle | b64enc }}
  {{- end }}
{{- with .Values.webhook.objectSelector }}
objectSelector: {{ toJson . }}
{{- end }}
{{- end }}
