# Web, application and database servers. Their networks connect them, so they
# all go to one zone.
formatVersion: 1
inputs:
  env:
    title: Environment
    type: string
    enum: [dev, prod]
    default: prod
  webServers:
    title: Web servers
    type: integer
    minimum: 1
    maximum: 6
    default: 2
  dbPassword:
    title: Database password
    type: string
    encrypted: true
resources:
  front:
    type: Cloud.Network
    properties:
      networkType: existing
      constraints:
        - tag: tier:front
  back:
    type: Cloud.Network
    properties:
      networkType: existing
      constraints:
        - tag: tier:back
  web:
    type: Cloud.Machine
    allocatePerInstance: true
    properties:
      count: '${input.webServers}'
      flavor: small
      image: ubuntu
      constraints:
        - tag: 'env:${input.env}'
        - tag: '!pci:soft'
      networks:
        - network: '${resource.front.id}'
      cloudConfig: |
        #cloud-config
        write_files:
          - path: /etc/shop/upstream
            content: ${resource.app.address}
  app:
    type: Cloud.Machine
    properties:
      flavor: small
      image: ubuntu
      constraints:
        - tag: 'env:${input.env}'
      networks:
        - network: '${resource.front.id}'
        - network: '${resource.back.id}'
  db:
    type: Cloud.Machine
    properties:
      flavor: large
      image: ubuntu
      constraints:
        - tag: 'env:${input.env}'
        - tag: '${input.env == "prod" ? "pci" : ""}'
      attachedDisks:
        - source: '${resource.data.id}'
      networks:
        - network: '${resource.back.id}'
          securityGroups: ['${resource.databases.id}']
      cloudConfig: |
        #cloud-config
        write_files:
          - path: /etc/shop/db-password
            permissions: '0600'
            content: ${input.dbPassword}
  data:
    type: Cloud.Volume
    properties:
      capacityGb: 200
      constraints:
        - tag: disk:fast:soft
  databases:
    type: Cloud.SecurityGroup
    properties:
      securityGroupType: existing
      constraints:
        - tag: role:database
