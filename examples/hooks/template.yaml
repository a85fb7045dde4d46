formatVersion: 1
name: shop
resources:
  db:
    type: Cloud.Machine
    properties:
      flavor: small
      constraints:
        - tag: cloud:private
      tags:
        - {key: env, value: prod}
        - {key: owner, value: dba}
  web:
    type: Cloud.Machine
    properties:
      count: 2
      flavor: small
      constraints:
        - tag: cloud:public
      tags:
        - {key: Cost Center, value: "17"}
        - {key: app/tier, value: front}
