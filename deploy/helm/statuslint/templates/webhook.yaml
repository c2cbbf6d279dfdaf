{{- if .Values.webhook.enabled }}
{{- $name := include "statuslint.name" . }}
{{- $kinds := include "statuslint.kinds" . | fromYamlArray }}
{{- $labels := include "statuslint.labels" . | fromYaml }}
{{- $annotations := merge dict (.Values.webhook.annotations | default dict) }}
{{- if eq .Values.certificates.mode "certManager" }}
{{- $_ := set $annotations "cert-manager.io/inject-ca-from" (print .Release.Namespace "/" $name) }}
{{- end }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ $name }}
  labels:
    {{- merge $labels (.Values.webhook.labels | default dict) | toYaml | nindent 4 }}
  {{- with $annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
webhooks:
  # Audit annotations are stored under this name.
  - name: status.statuslint.internal
    {{- include "statuslint.webhook" . | nindent 4 }}
    {{- /* The webhook's own readiness is a pod status write, so its namespace must be left out on every version. */}}
    {{- if semverCompare "<1.28-0" .Capabilities.KubeVersion.Version }}
    # This version drops matchConditions by default.
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: {{ include "statuslint.excludedNamespaces" . }}
    {{- end }}
    matchConditions:
      {{- include "statuslint.namespaceCondition" . | nindent 6 }}
      # These would not be judged, so they need not wait for an answer.
      - name: not-an-edit-by-the-control-plane
        expression: >-
          (has(request.subResource) && request.subResource == 'status') ||
          !(request.userInfo.username.startsWith('system:node:') ||
          request.userInfo.username.startsWith('system:kube-') ||
          request.userInfo.username.startsWith('system:serviceaccount:kube-system:') ||
          request.userInfo.username == '{{ include "statuslint.user" . }}')
    # The API server resets the status on creation, unless a kind has no status subresource.
    rules:
      {{- range $kind := $kinds }}
      {{- $hasStatus := dig "statusSubresource" true $kind }}
      {{- $resources := list }}
      {{- range $kind.resources }}
      {{- $resources = append $resources . }}
      {{- if $hasStatus }}{{ $resources = append $resources (print . "/status") }}{{ end }}
      {{- if and $.Values.watcher.enabled (dig "scalable" true $kind) }}{{ $resources = append $resources (print . "/scale") }}{{ end }}
      {{- end }}
      - operations: [{{ if not $hasStatus }}CREATE, {{ end }}UPDATE, DELETE]
        apiGroups: [{{ $kind.group | quote }}]
        apiVersions: ["*"]
        resources: [{{ join ", " $resources }}]
      {{- end }}
  {{- /* Before 1.30 an API server may drop matchConditions, and would then send everything. */}}
  {{- if and .Values.webhook.customEdits .Values.watcher.enabled (semverCompare ">=1.30-0" .Capabilities.KubeVersion.Version) }}
  # Tells a person who edits or deletes any other custom resource of its open findings.
  - name: edits.statuslint.internal
    {{- include "statuslint.webhook" . | nindent 4 }}
    # A rule cannot say "custom kinds", so the conditions do. One that cannot be evaluated skips the call.
    rules:
      - operations: [UPDATE, DELETE]
        apiGroups: ["*"]
        apiVersions: ["*"]
        resources: ["*"]
    matchConditions:
      - name: a-custom-kind
        expression: >-
          request.resource.group.contains('.') && (!request.resource.group.endsWith('.k8s.io') ||
          request.resource.group in ['autoscaling.k8s.io', 'gateway.networking.k8s.io', 'snapshot.storage.k8s.io'])
      - name: by-a-person
        expression: >-
          request.userInfo.username == 'system:admin' ||
          !request.userInfo.username.matches('^(system:|eks:|aksService$)')
      {{- with .Values.config.controlPlaneUsers }}
      {{- $patterns := list }}
      {{- range . }}{{ $patterns = append $patterns (regexQuoteMeta . | replace "\\*" ".*" | replace "\\?" ".") }}{{ end }}
      - name: not-by-a-configured-control-plane-user
        expression: {{ printf "!request.userInfo.username.matches(%q)" (printf "^(%s)$" (join "|" $patterns)) | quote }}
      {{- end }}
      # Without a status subresource an edit can be a status write, which deny mode could refuse.
      - name: has-a-status-and-leaves-it
        expression: >-
          oldObject != null && has(oldObject.status) &&
          (request.operation == 'DELETE' || (has(object.status) && object.status == oldObject.status))
      {{- include "statuslint.namespaceCondition" . | nindent 6 }}
      - name: not-reviewed-above
        expression: >-
          !(request.resource.resource + '.' + request.resource.group in [
          {{- $names := list }}
          {{- range $kind := $kinds }}
          {{- range $kind.resources }}
          {{- if contains "." $kind.group }}{{ $names = append $names (printf "'%s.%s'" . $kind.group) }}{{ end }}
          {{- end }}
          {{- end }}
          {{- join ", " $names | wrap 100 | nindent 10 }}])
  {{- end }}
{{- end }}
