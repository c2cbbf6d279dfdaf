apiVersion: v1
kind: Service
metadata:
  {{- include "statuslint.metadata" . | nindent 2 }}
spec:
  {{- with .Values.service.clusterIP }}
  clusterIP: {{ . | quote }}
  {{- end }}
  selector:
    {{- include "statuslint.labels" . | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: https}
    - {name: metrics, port: 8080, targetPort: metrics}
