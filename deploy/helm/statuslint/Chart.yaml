apiVersion: v2
name: statuslint
description: Notices when a Kubernetes workload's status contradicts itself or misleads
type: application
version: 0.1.0
appVersion: 0.1.0
