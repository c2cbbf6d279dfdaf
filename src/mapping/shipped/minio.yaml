# minio/operator 0ee2c254: the Status constants (pkg/controller/main-controller.go) and HealthStatus
# (pkg/apis/minio.min.io/v2). currentState is the operator's last step, and healthStatus is MinIO's own verdict.
- group: minio.min.io
  kinds: [Tenant]
  resources: [tenants]
  states:
    - field: status.currentState
      words:
        Progressing:
          - Provisioning Console Service
          - Provisioning default buckets
          - Provisioning initial users
          - Provisioning KES StatefulSet
          - Provisioning MinIO Cluster IP Service
          - Provisioning MinIO Headless Service
          - Provisioning MinIO Statefulset
          - Restarting MinIO
          - Updating KES
          - Updating MinIO Version
          - Waiting for KES TLS Certificate
          - Waiting for MinIO TLS Certificate
          - Waiting for MinIO TLS Client Certificate
          - Waiting for Tenant to be healthy
        NotReady:
          - Another MinIO Tenant already exists in the namespace
          - Different versions across MinIO Pools
          - Pool Decommissioning Not Allowed
          - Statefulset not controlled by operator
          - Tenant credentials are not set properly
    - field: status.healthStatus
      words: {Ready: [green], NotReady: [yellow, red]}
      message: status.healthMessage
