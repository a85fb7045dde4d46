# Tag rules: Azure's machines get an owner. The demo has one that is locked, so a write fails.
owner: owners
rules:
  - name: platform
    account: azure
    select: {types: [vm]}
    set: {owner: platform}
