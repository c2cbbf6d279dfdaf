# For --audit-webhook-config-file. docs/audit.md says how to fill it in.
apiVersion: v1
kind: Config
current-context: statuslint
clusters:
  - name: statuslint
    cluster:
      # The API server does not resolve Service names, so this is the Service's address.
      server: https://10.96.0.53/audit
      tls-server-name: statuslint-audit.statuslint.svc
      # Relative to this file.
      certificate-authority: ca.crt
contexts:
  - name: statuslint
    context: {cluster: statuslint}
