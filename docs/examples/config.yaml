version: 1
mappings:
  - group: example.com
    kinds: [Database]
    states:
      - {when: spec.frozen == true, state: Suspended}
      - field: status.phase
        words: {Ready: [Serving], Progressing: [Seeding], Failed: [Lost]}
        final: [Lost]
        message: status.detail
    counters: {desired: spec.instances, created: status.instances, ready: status.readyInstances}
    inequalities:
      - status.readyInstances <= status.instances
    claims:
      - when: status.phase == Serving
        require:
          - exists: status.primary
    expectations:
      - when: status.phase == Serving
        require:
          - {every: status.shards, holds: item.online == true}
