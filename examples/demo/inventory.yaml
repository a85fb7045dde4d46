# What `tagplane serve --demo` adds to ../inventory: more projects, a cluster and a taxonomy.
accounts:
  - {name: edge, type: kubernetes}

projects:
  - name: payments
    zones: [london]
    constraints: {compute: [pci]}
    resourceTags: {cost-center: "7100"}
  - name: research
    zones: [leeds, {name: aws-london, priority: 1}]
    resourceTags: {cost-center: "3050"}

taxonomy:
  - {name: cloud, description: Whose data centre it is, owner: platform, values: [private, aws, azure], appliesTo: [accounts]}
  - {name: cost-center, description: Who pays, owner: finance, pattern: "[0-9]{4}", requiredOn: [resources]}
  - {name: disk, description: Class of storage, owner: storage, values: [fast], appliesTo: [storageProfiles]}
  - {name: env, description: Stage of the life cycle, owner: platform, values: [dev, test, prod]}
  - {name: gpu, description: Model of accelerator, owner: platform, appliesTo: [computes]}
  - {name: pci, description: Audited for card data, owner: security, values: [""], appliesTo: [computes]}
  - {name: rack, description: Where the hosts stand, owner: facilities, pattern: "[a-z][0-9]+"}
  - {name: role, description: What a security group lets through, owner: security, appliesTo: [securityGroups]}
  - {name: site, description: Data centre, owner: facilities, values: [london, leeds], appliesTo: [zones]}
  - {name: ssd, description: Has local flash storage, owner: storage, values: [""]}
  - {name: tier, description: Network tier, owner: network, values: [front, back], appliesTo: [networks]}
