# The agents read this when they start. docs/node-agent.md lists the settings.
apiVersion: v1
kind: ConfigMap
metadata:
  name: tagplane-agent
  namespace: kube-system
data:
  agent.yaml: |
    version: 1
    disks:
      allowVirtual: true # the disks of a cloud server have no SMART
