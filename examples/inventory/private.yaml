# A vCenter with two data centres. London has the production clusters.
accounts:
  - {name: vcenter, type: vsphere, regions: [london, leeds], nsx: nsx, tags: ["cloud:private"]}
  - {name: nsx, type: nsx}

computes:
  - name: gold-1
    region: vcenter/london
    tags: ["env:prod", pci, ssd]
    externalTags: ["rack:a4"]
    hosts: 8
    capacity: {cpu: 256, memoryMB: 2097152}
    used: {machines: 112, cpu: 410, memoryMB: 1376256}
  - name: gold-2
    region: vcenter/london
    tags: ["env:prod", ssd]
    externalTags: ["rack:b1"]
    hosts: 8
    capacity: {cpu: 256, memoryMB: 2097152}
    used: {machines: 87, cpu: 301, memoryMB: 983040}
  - name: legacy-1
    description: Being retired, so it takes nothing new.
    region: vcenter/london
    tags: ["env:prod"]
    externalTags: ["rack:c1"]
    available: false
    hosts: 2
    capacity: {cpu: 32, memoryMB: 262144}
  - name: lab-1
    region: vcenter/leeds
    tags: ["env:dev", "env:test"]
    hosts: 4
    capacity: {cpu: 96, memoryMB: 524288}
    used: {machines: 64, cpu: 150, memoryMB: 311296}
  - name: lab-gpu
    region: vcenter/leeds
    tags: ["env:dev", "gpu:a100", ssd]
    hosts: 2
    capacity: {cpu: 64, memoryMB: 524288, gpu: 4}
    used: {machines: 3, cpu: 24, memoryMB: 196608, gpu: 3}

zones:
  - {name: london, region: vcenter/london, tags: ["site:london"], policy: spread, overcommit: {cpu: 4}}
  - {name: leeds, region: vcenter/leeds, tags: ["site:leeds"], policy: binpack, overcommit: {cpu: 8, memoryMB: 1.25}}

flavors:
  - {name: small, region: vcenter/london, cpu: 2, memoryMB: 4096}
  - {name: large, region: vcenter/london, cpu: 8, memoryMB: 32768}
  - {name: small, region: vcenter/leeds, cpu: 2, memoryMB: 4096}
  - {name: large, region: vcenter/leeds, cpu: 8, memoryMB: 32768}

images:
  - {name: ubuntu, region: vcenter/london, image: ubuntu-24.04}
  # On a PCI cluster, the hardened build is taken in its place.
  - {name: ubuntu, region: vcenter/london, image: ubuntu-24.04-hardened, constraints: [pci]}
  - {name: ubuntu, region: vcenter/leeds, image: ubuntu-24.04}

networks:
  - name: prod-front
    region: vcenter/london
    tags: ["tier:front"]
    default: true
    cidr: 10.10.1.0/24
    gateway: 10.10.1.1
    dns: [10.10.0.53]
    ipRanges: [{from: 10.10.1.10, to: 10.10.1.250}]
  - name: prod-back
    region: vcenter/london
    tags: ["tier:back"]
    cidr: 10.10.2.0/24
    gateway: 10.10.2.1
    dns: [10.10.0.53]
    ipRanges: [{from: 10.10.2.10, to: 10.10.2.250}]
  - {name: lab, region: vcenter/leeds, tags: ["tier:front", "tier:back"], default: true, cidr: 10.20.0.0/22}

networkProfiles:
  - {name: production, region: vcenter/london, networks: [prod-front, prod-back], isolation: subnet}
  - {name: lab, region: vcenter/leeds, networks: [lab]}

storageProfiles:
  - {name: standard, region: vcenter/london, default: true, datastore: vsan-london}
  - {name: fast, region: vcenter/london, tags: ["disk:fast"], datastore: nvme-london}
  - {name: standard, region: vcenter/leeds, default: true, datastore: nfs-leeds}

datastores:
  - {name: vsan-london, region: vcenter/london, capacityGB: 120000, freeGB: 38000}
  - {name: nvme-london, region: vcenter/london, computes: [gold-1, gold-2], capacityGB: 24000, freeGB: 6200}
  - {name: san-legacy, region: vcenter/london, computes: [legacy-1], capacityGB: 4000, freeGB: 900}
  - {name: nfs-leeds, region: vcenter/leeds, capacityGB: 40000, freeGB: 21000}

securityGroups:
  - {name: databases, region: vcenter/london, tags: ["role:database"]}
  - {name: databases, region: vcenter/leeds, tags: ["role:database"]}
