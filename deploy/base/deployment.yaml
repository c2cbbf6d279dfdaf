# Generated from deploy/helm/statuslint by `make manifests`.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: statuslint
  labels:
    app.kubernetes.io/name: statuslint
    app.kubernetes.io/instance: "statuslint"
  namespace: "statuslint"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: statuslint
      app.kubernetes.io/instance: "statuslint"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: statuslint
  labels:
    app.kubernetes.io/name: statuslint
    app.kubernetes.io/instance: "statuslint"
  namespace: "statuslint"
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: statuslint
      app.kubernetes.io/instance: "statuslint"
  template:
    metadata:
      labels:
        app.kubernetes.io/name: statuslint
        app.kubernetes.io/instance: "statuslint"
    spec:
      serviceAccountName: statuslint
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: statuslint
              app.kubernetes.io/instance: "statuslint"
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: statuslint
              app.kubernetes.io/instance: "statuslint"
      containers:
        - name: statuslint
          image: "localhost/statuslint:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --listen=:8443
            - --metrics-listen=:8080
            - --config=/etc/statuslint/config.yaml
            - --log-level=info
            - --shutdown-delay=10s
            - --no-audit
            - --tls-secret=statuslint-tls
            - --tls-host=statuslint.statuslint.svc
            - --cert-lifetime=365d
            - --ca-lifetime=3650d
            - --webhook-config=statuslint
            - --watch
            - --lease=statuslint
            - --events=contradiction,misleading
          ports:
            - {name: https, containerPort: 8443}
            - {name: metrics, containerPort: 8080}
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
            limits:
              memory: 512Mi
            requests:
              cpu: 100m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/statuslint, readOnly: true}
      volumes:
        - {name: config, configMap: {name: statuslint}}
