# Two database servers that share no rack, each with a fast boot disk.
formatVersion: 1
resources:
  db:
    type: Cloud.vSphere.Machine
    properties:
      count: 2
      flavor: large
      image: ubuntu
      constraints:
        - tag: env:prod
        - apart: {by: rack}
      storage:
        bootDiskCapacityInGB: 400
        constraints:
          - tag: disk:fast
