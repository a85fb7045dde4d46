accounts:
  - {name: aws, type: aws, regions: [eu-west-2], tags: ["cloud:aws"]}

# A public cloud's computes are its availability zones, with no capacity to run out of.
computes:
  - {name: eu-west-2a, region: aws/eu-west-2, type: availabilityZone, used: {machines: 14}}
  - {name: eu-west-2b, region: aws/eu-west-2, type: availabilityZone, used: {machines: 9}}

zones:
  - {name: aws-london, region: aws/eu-west-2, tags: ["env:prod", "env:dev", ssd], policy: spread}

flavors:
  - {name: small, region: aws/eu-west-2, instanceType: t3.medium, cpu: 2, memoryMB: 4096}
  - {name: large, region: aws/eu-west-2, instanceType: m6i.2xlarge, cpu: 8, memoryMB: 32768}

images:
  - {name: ubuntu, region: aws/eu-west-2, image: ami-0123456789abcdef0}

networks:
  - {name: private-a, region: aws/eu-west-2, computes: [eu-west-2a], tags: ["tier:front", "tier:back"], cidr: 10.30.0.0/24, freeIPs: 230}
  - {name: private-b, region: aws/eu-west-2, computes: [eu-west-2b], tags: ["tier:front", "tier:back"], cidr: 10.30.1.0/24, freeIPs: 241}

networkProfiles:
  - {name: main-vpc, region: aws/eu-west-2, networks: [private-a, private-b]}

storageProfiles:
  - {name: gp3, region: aws/eu-west-2, default: true}
  - {name: io2, region: aws/eu-west-2, tags: ["disk:fast"]}

securityGroups:
  - {name: databases, region: aws/eu-west-2, tags: ["role:database"]}
