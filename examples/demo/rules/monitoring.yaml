# Tag rules: production machines page someone.
owner: monitoring
rules:
  - name: production
    account: aws
    select: {types: [vm], tags: ["env:prod"]}
    set: {alerts: pager}
