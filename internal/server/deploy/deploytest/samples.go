package deploytest

// Estate is a small inventory: one project, with room for eight small machines.
const Estate = `
org: acme
accounts:
  - {name: vc, type: vsphere, regions: [dc1], nsx: edge}
  - {name: edge, type: nsx}
computes:
  - {name: one, region: vc/dc1, capacity: {cpu: 4}}
  - {name: two, region: vc/dc1, capacity: {cpu: 4}}
zones: [{name: london, region: vc/dc1}]
flavors: [{name: small, region: vc/dc1, cpu: 1, memoryMB: 1024}]
images: [{name: ubuntu, region: vc/dc1, image: ubuntu-24}]
networks:
  - name: lan
    region: vc/dc1
    cidr: 10.0.0.0/24
    gateway: 10.0.0.1
    ipRanges: [{from: 10.0.0.10, to: 10.0.0.49}]
networkProfiles: [{name: inside, region: vc/dc1, networks: [lan], isolation: subnet}]
securityGroups: [{name: open-https, region: vc/dc1, tags: [https]}]
projects: [{name: web, zones: [london], resourceTags: {cost-center: "42"}}]
`

// Leases adds a lease to Estate.
const Leases = `leasePolicies: [{name: default, maxDays: 30, maxTotalDays: 50, graceDays: 7}]`

// Machine is a template of one small machine.
const Machine = `
resources:
  app: {type: Cloud.Machine, properties: {flavor: small, image: ubuntu, tags: [{key: role, value: app}]}}
`

// Shop is a template of three waves: a volume, a machine that attaches it, and
// two with static addresses that are told the first one's dynamic address.
const Shop = `
inputs:
  token: {type: string, encrypted: true, default: default-token}
resources:
  net: {type: Cloud.Network}
  https:
    type: Cloud.SecurityGroup
    properties: {securityGroupType: existing, constraints: [{tag: https}]}
  data: {type: Cloud.Volume, properties: {capacityGb: 20}}
  db:
    type: Cloud.Machine
    properties:
      flavor: small
      image: ubuntu
      attachedDisks: [{source: "${resource.data.id}"}]
      networks: [{network: "${resource.net.id}"}]
  web:
    type: Cloud.Machine
    properties:
      count: 2
      name: ${env.deploymentName}-web
      flavor: small
      image: ubuntu
      tags: [{key: role, value: web}]
      networks:
        - network: ${resource.net.id}
          assignment: static
          securityGroups: ["${resource.https.id}"]
      cloudConfig: "${self.resourceName} at ${self.address} uses ${resource.db.address} with ${input.token}"
outputs:
  db: {value: "${resource.db.address}"}
  token: {value: "${input.token}"}
`
