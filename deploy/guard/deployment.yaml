apiVersion: apps/v1
kind: Deployment
metadata:
  name: tagplane-guard
  namespace: kube-system
  labels: {app.kubernetes.io/name: tagplane-guard}
spec:
  # Two guards at once could each fill the cap.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: tagplane-guard}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tagplane-guard}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      # It must be able to start where it has tainted every node. Add a line for each --condition.
      tolerations:
        - {key: tagplane-guard/DiskFailing, operator: Exists, effect: NoSchedule}
        - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      priorityClassName: system-cluster-critical
      serviceAccountName: tagplane-guard
      containers:
        - name: guard
          image: registry.example.com/tagplane:dev # from deploy/server/Dockerfile
          args: [nodes, guard, --condition=DiskFailing, --for=5m, --max-nodes=10%]
          resources:
            requests: {cpu: 20m, memory: 96Mi}
            limits: {memory: 256Mi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
