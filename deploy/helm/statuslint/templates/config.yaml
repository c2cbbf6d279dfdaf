apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "statuslint.metadata" . | nindent 2 }}
data:
  config.yaml: |
    {{- toYaml .Values.config | nindent 4 }}
  {{- with .Values.clientAuth.ca }}
  client-ca.crt: {{ . | quote }}
  {{- end }}
