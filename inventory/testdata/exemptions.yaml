version: 1

accounts:
  - {name: aws, type: aws}

projects:
  - {name: lab}

taxonomy:
  - name: owner
    requiredOn: [resources, nic, 's3:bucket']
    enforce: true
    exempt:
      - select:
          accounts: [aws]
          projects: [lab]
          types: [vm]
          names: [db-01]
          scope: eu
          tags: ['env:test']
        until: '2030-01-31'
        reason: moving
      - select: {all: true}
        until: '2020-01-31'
