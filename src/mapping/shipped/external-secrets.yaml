# external-secrets/external-secrets cc5bfbc22: apis/generators/v1alpha1. A generator runs for an ExternalSecret.
# Its CRD has the status subresource, and its type has no status. The conventions read the other kinds.
- group: generators.external-secrets.io
  kinds:
    - ACRAccessToken
    - BeyondtrustWorkloadCredentialsDynamicSecret
    - CloudsmithAccessToken
    - ClusterGenerator
    - ECRAuthorizationToken
    - Fake
    - GCRAccessToken
    - GithubAccessToken
    - GitlabDeployToken
    - Grafana
    - MFA
    - Password
    - QuayAccessToken
    - SSHKey
    - STSSessionToken
    - UUID
    - VaultDynamicSecret
    - Webhook
  readyIfExists: true
