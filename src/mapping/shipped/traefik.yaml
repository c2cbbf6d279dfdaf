# The CRDs of traefik/traefik, as metio/kube-custom-resources-rs cd2d4bc29 collects them. None has a status.
- group: traefik.io
  kinds:
    - IngressRoute
    - IngressRouteTCP
    - IngressRouteUDP
    - Middleware
    - MiddlewareTCP
    - ServersTransport
    - ServersTransportTCP
    - TLSOption
    - TLSStore
    - TraefikService
  readyIfExists: true
