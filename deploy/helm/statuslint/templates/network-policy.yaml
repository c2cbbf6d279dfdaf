{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "statuslint.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "statuslint.labels" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: https}]
      from: {{ toJson .Values.networkPolicy.apiServers }}
    - ports: [{port: metrics}]
      from: {{ toJson .Values.networkPolicy.scrapers }}
{{- end }}
