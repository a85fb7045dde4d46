# tagplane simulate examples/hooks/template.yaml -i examples/hooks/inventory.yaml
org: example
accounts:
  - {name: vcenter, type: vsphere, regions: [dc1], nsx: nsx}
  - {name: nsx, type: nsx}
  - {name: azure, type: azure, regions: [westeurope]}
computes:
  - {name: cluster-1, region: vcenter/dc1}
  - {name: "1", region: azure/westeurope, type: availabilityZone}
zones:
  - {name: on-premises, region: vcenter/dc1, tags: ["cloud:private"]}
  - {name: west-europe, region: azure/westeurope, tags: ["cloud:public"]}
flavors:
  - {name: small, region: vcenter/dc1, cpu: 2, memoryMB: 4096}
  - {name: small, region: azure/westeurope, instanceType: Standard_B2s}
projects:
  - name: shop
    zones: [on-premises, west-europe]
    resourceTags: {Cost Center: "4200"}
hooks:
  - {name: size, topic: compute.allocation.pre, file: size.js}
  - {name: owner, topic: compute.provision.pre, file: owner.js}
