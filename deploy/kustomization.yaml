apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [base]
# Name the image that you have built and pushed.
images:
  - name: localhost/statuslint
    newName: localhost/statuslint
    newTag: 0.1.0
