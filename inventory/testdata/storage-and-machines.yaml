version: 1
settings: {target: aria}

accounts:
  - name: vc
    type: vsphere
    regions: [dc]

computes:
  - name: c1
    region: vc/dc
    dedicated: [pci]
    maxMachines: 110

networks:
  - {name: app, region: vc/dc, vpc: vpc-1}

storageProfiles:
  - name: gold
    region: vc/dc
    priority: 1
    computes: [c1]
    datastores: [ds1]
    supportsEncryption: false

datastores:
  - name: ds1
    region: vc/dc
    computes: [c1]
    local: true
    capacityGB: 8000
    freeGB: 0

projects:
  - name: web
    limits: {machines: 80}

machines:
  - name: db-01
    region: vc/dc
    compute: c1
    project: web
    deployment: shop
    template: shop.yaml
    resource: db
    cpu: 4
    storageGB: 200
    networks: [app]
    datastores: [ds1]
    tags: ['data:card']
    constraints:
      - pci
      - apart: {by: rack, group: db}
      - apart: {}
    storageConstraints: ['tier:gold']
    constraintsUnknown: true
    antiAffinity: [db-apart]
