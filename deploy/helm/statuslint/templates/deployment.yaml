{{- $name := include "statuslint.name" . }}
{{- $selfManaged := eq .Values.certificates.mode "self" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "statuslint.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "statuslint.labels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "statuslint.labels" . | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "statuslint.labels" $ | nindent 14 }}
        {{- end }}
      {{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      containers:
        - name: statuslint
          image: {{ printf "%s:%v" .Values.image.repository (default .Chart.AppVersion .Values.image.tag) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --listen=:{{ .Values.port }}
            - --metrics-listen=:{{ .Values.metricsPort }}
            - --config=/etc/statuslint/config.yaml
            - --log-level={{ .Values.logLevel }}
            - --shutdown-delay=10s
            {{- if not (.Values.audit).enabled }}
            - --no-audit
            {{- end }}
            {{- if $selfManaged }}
            - --tls-secret={{ include "statuslint.secretName" . }}
            - --tls-host={{ include "statuslint.host" . }}
            - --cert-lifetime={{ .Values.certificates.self.lifetime }}
            - --ca-lifetime={{ .Values.certificates.self.caLifetime }}
            {{- if .Values.webhook.enabled }}
            - --webhook-config={{ $name }}
            {{- end }}
            {{- else }}
            - --tls-cert=/etc/statuslint-tls/tls.crt
            - --tls-key=/etc/statuslint-tls/tls.key
            {{- end }}
            {{- if or .Values.clientAuth.ca .Values.clientAuth.names }}
            {{- $_ := required "clientAuth.names needs clientAuth.ca" .Values.clientAuth.ca }}
            - --client-ca=/etc/statuslint/client-ca.crt
            {{- range .Values.clientAuth.names }}
            - {{ print "--client-name=" . | quote }}
            {{- end }}
            {{- end }}
            {{- if .Values.watcher.enabled }}
            - --watch
            - --lease={{ $name }}
            - --events={{ include "statuslint.eventClasses" . | default "none" }}
            {{- with .Values.watcher.budget }}
            - --watch-budget={{ . }}
            {{- end }}
            {{- if .Values.watcher.annotate }}
            - --annotate
            {{- end }}
            {{- if .Values.watcher.openReports }}
            - --open-reports
            {{- end }}
            {{- if .Values.watcher.stateMetrics }}
            - --state-metrics
            {{- end }}
            {{- range .Values.customResources }}
            - --resource={{ .resource }}.{{ .group }}
            {{- end }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ . | quote }}
            {{- end }}
          ports:
            - {name: https, containerPort: {{ .Values.port }}}
            - {name: metrics, containerPort: {{ .Values.metricsPort }}}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 3
            # A frozen process would not drain.
            terminationGracePeriodSeconds: 1
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/statuslint, readOnly: true}
            {{- if not $selfManaged }}
            - {name: tls, mountPath: /etc/statuslint-tls, readOnly: true}
            {{- end }}
      volumes:
        - {name: config, configMap: {name: {{ $name }}}}
        {{- if not $selfManaged }}
        - {name: tls, secret: {secretName: {{ include "statuslint.secretName" . }}}}
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "statuslint.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "statuslint.labels" . | nindent 6 }}
