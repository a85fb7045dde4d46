# The agent of daemonset.yaml, for the nodes that have real disks to ask.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: tagplane-agent-baremetal
  namespace: kube-system
  labels: {app.kubernetes.io/name: tagplane-agent}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: tagplane-agent, app.kubernetes.io/component: baremetal}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tagplane-agent, app.kubernetes.io/component: baremetal}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: autopilot.syself.com/machine-type, operator: In, values: [baremetal]}
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{operator: Exists}]
      priorityClassName: system-node-critical
      serviceAccountName: tagplane-agent
      containers:
        - name: agent
          image: registry.example.com/tagplane-agent:dev
          args: [run, --root=/host, --baseline-if-missing, "--metrics-listen=:9847"]
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          ports: [{name: metrics, containerPort: 9847}]
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 60
            timeoutSeconds: 5
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 192Mi} # the host's programs run within it
          securityContext:
            runAsUser: 0
            readOnlyRootFilesystem: true
            # smartctl and LVM open block devices. No capability allows that:
            # only a privileged container is let past the device cgroup.
            privileged: true
          volumeMounts:
            - {name: host, mountPath: /host, readOnly: true, mountPropagation: HostToContainer}
            - {name: baseline, mountPath: /host/var/lib/tagplane-agent}
            - {name: config, mountPath: /etc/tagplane, readOnly: true}
      volumes:
        - {name: host, hostPath: {path: /, type: Directory}}
        - {name: baseline, hostPath: {path: /var/lib/tagplane-agent, type: DirectoryOrCreate}}
        - {name: config, configMap: {name: tagplane-agent}}
