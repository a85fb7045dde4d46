version: 1

imports:
  - source: aria
    kinds: [computes]
    regions: [vc/dc]
    within: {host-1: domain-c1}
    lastRequest: '2026-05-01T09:00:00Z'

accounts:
  - name: vc
    type: vsphere
    regions: [dc]
    notImported: [loadBalancers]

computes:
  - {name: c1, ariaId: a1, planned: true, region: vc/dc}

zones:
  - {name: drained, region: vc/dc, empty: true}

storageProfiles:
  - name: gold
    region: vc/dc
    diskProperties: {provisioningType: thin}

machines:
  - name: db-01
    region: vc/dc
    compute: c1
    zone: drained
    type: Cloud.Machine
    flavor: small
    image: ubuntu
    storageProfiles: [gold]
    interfaces:
      - networkType: existing
        constraints: ['net:app']

caveats:
  - reason: a subscription can move machines
    effect: moves
    projects: [web]
    zones: [drained]
