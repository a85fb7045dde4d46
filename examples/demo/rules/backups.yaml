# Tag rules: every machine in the vCenter is backed up each night.
owner: backups
rules:
  - name: nightly
    account: vcenter
    select: {types: [vm]}
    set: {backup: nightly}
