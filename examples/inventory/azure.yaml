accounts:
  - {name: azure, type: azure, regions: [uksouth], tags: ["cloud:azure"]}

computes:
  - {name: "1", region: azure/uksouth, type: availabilityZone, used: {machines: 4}}
  - {name: "2", region: azure/uksouth, type: availabilityZone, used: {machines: 6}}

zones:
  - {name: azure-south, region: azure/uksouth, tags: ["env:prod", "env:dev"], policy: spread}

flavors:
  - {name: small, region: azure/uksouth, instanceType: Standard_B2s, cpu: 2, memoryMB: 4096}
  - {name: large, region: azure/uksouth, instanceType: Standard_D8s_v5, cpu: 8, memoryMB: 32768}

images:
  - {name: ubuntu, region: azure/uksouth, image: "Canonical:ubuntu-24_04-lts:server:latest"}

networks:
  - {name: apps, region: azure/uksouth, tags: ["tier:front"], cidr: 10.40.0.0/24}

networkProfiles:
  - {name: main-vnet, region: azure/uksouth, networks: [apps]}
