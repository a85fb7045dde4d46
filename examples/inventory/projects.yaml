org: example

projects:
  - name: shop
    # The private cloud first, and the public ones when it will not do.
    zones:
      - {name: london, limits: {machines: 60}, used: {machines: 41}}
      - leeds
      - {name: aws-london, priority: 1}
      - {name: azure-south, priority: 2}
    resourceTags: {cost-center: "4200"}

leasePolicies:
  - {name: default, enforcement: soft, maxDays: 30, maxTotalDays: 90, graceDays: 7}
  - {name: shop, project: shop, enforcement: soft, maxDays: 90, maxTotalDays: 365}
