# Every field and form of version 1. Later releases must read it as it is.
version: 1
owner: platform
rules:
  - name: cost
    description: Who pays for production.
    account: azure
    select:
      types: [vm, Microsoft.Compute/disks]
      scope: shop
      tags:
        - env:prod
        - "!legacy"
        - tag: tier:web
        - exists: team
        - {exists: frozen, not: true}
        - anyOf: [ssd, "disk:nvme"]
        - {anyOf: [lab], not: true}
    set: {cost-center: 007, Größe: 1.10}
    remove: [old-key]
    overwrite: true
  - account: vsphere
    select: {all: true}
    set:
      - pci
      - site:london
      - {key: backup, value: nightly}
      - app: [shop, search]
