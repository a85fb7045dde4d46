# What still runs on the cluster that is being retired. An import lists every
# machine; see where these would go with: tagplane drain legacy-1
machines:
  - &ledger
    name: ledger-1
    region: vcenter/london
    compute: legacy-1
    project: shop
    deployment: ledger
    resource: db
    cpu: 8
    memoryMB: 32768
    storageGB: 400
    networks: [prod-back]
    datastores: [san-legacy]
    constraints: ["env:prod", {apart: {by: rack}}]
    storageConstraints: ["disk:fast"]
  - {<<: *ledger, name: ledger-2, compute: gold-2, datastores: [nvme-london]}
  - name: reports
    region: vcenter/london
    compute: legacy-1
    project: shop
    cpu: 2
    memoryMB: 4096
    storageGB: 60
    networks: [prod-front]
    datastores: [vsan-london]
    constraints: ["env:prod"]
