# What `tagplane serve --demo` checks. The second does not hold, so that there is a counterexample to open.
expectations:
  - name: the production database is on audited hosts
    for: {templates: [three-tier.yaml], resources: [db], inputs: {env: prod}}
    always: {compute: [pci]}
  - name: web servers stay off the audited hosts
    description: They only prefer to, so a full cluster would send them there.
    for: {templates: [three-tier.yaml], resources: [web], projects: [shop]}
    always: {compute: ["!pci"]}
  - name: database nodes share no rack
    for: {templates: [database.yaml]}
    apart: {by: rack}
