# One machine, in the cloud that the requester picks.
formatVersion: 1
inputs:
  cloud:
    title: Target cloud
    type: string
    enum: [Private, AWS, Azure]
    default: Private
  env:
    title: Environment
    type: string
    enum: [dev, prod]
    default: prod
resources:
  web:
    type: Cloud.Machine
    properties:
      flavor: small
      image: ubuntu
      constraints:
        - tag: 'cloud:${to_lower(input.cloud)}'
        - tag: 'env:${input.env}'
        - tag: 'ssd:soft'
      tags:
        - key: env
          value: '${input.env}'
