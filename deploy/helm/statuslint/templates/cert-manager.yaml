{{- if eq .Values.certificates.mode "certManager" }}
{{- $name := include "statuslint.name" . }}
{{- $issuer := .Values.certificates.certManager.issuerRef }}
{{- if not $issuer }}
{{- $issuer = dict "name" $name }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: {{ $name }}-root, namespace: {{ .Release.Namespace | quote }}}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: {{ $name }}-ca, namespace: {{ .Release.Namespace | quote }}}
spec:
  isCA: true
  commonName: statuslint CA
  duration: 87600h
  # With the same key, a renewed CA still vouches for the certificate in use.
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  secretName: {{ $name }}-ca
  issuerRef: {name: {{ $name }}-root}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "statuslint.metadata" . | nindent 2 }}
spec:
  ca: {secretName: {{ $name }}-ca}
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "statuslint.metadata" . | nindent 2 }}
spec:
  dnsNames: [{{ include "statuslint.host" . }}]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  secretName: {{ include "statuslint.secretName" . }}
  issuerRef: {{ toJson $issuer }}
{{- end }}
