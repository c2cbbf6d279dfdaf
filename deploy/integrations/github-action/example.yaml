# A workflow that deploys and then waits, on a runner that has statuslint, kubectl and a kubeconfig.
name: deploy

on: workflow_dispatch

permissions:
  contents: read

jobs:
  deploy:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v5
      - run: kubectl apply --namespace shop --filename manifests
      - uses: ./deploy/integrations/github-action
        with:
          filename: manifests
          namespace: shop
          timeout: 10m
