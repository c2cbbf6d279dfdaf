apiVersion: v1
kind: Namespace
metadata:
  name: statuslint
  labels:
    pod-security.kubernetes.io/enforce: restricted
