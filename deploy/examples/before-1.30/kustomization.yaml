# For Kubernetes 1.28 and 1.29. These serve no ValidatingAdmissionPolicy, and may be set to drop the matchConditions
# that narrow the webhook for people's edits.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../no-custom-edits]
patches:
  - patch: |
      $patch: delete
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicy
      metadata: {name: statuslint}
  - patch: |
      $patch: delete
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicyBinding
      metadata: {name: statuslint}
