# This fails on purpose, in the two most common ways: a slip in a tag, and two
# tags that each exist but never on the same compute.
formatVersion: 1
resources:
  api:
    type: Cloud.Machine
    properties:
      flavor: small
      constraints:
        - tag: cloud:private
        - tag: env:prd
  fraud-model:
    type: Cloud.vSphere.Machine
    properties:
      flavor: large
      constraints:
        - tag: pci
        - tag: gpu:a100
