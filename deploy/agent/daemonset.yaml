# Every node starts with this unprivileged agent. Once it labels a node as bare
# metal, the one in daemonset-baremetal.yaml takes its place there.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: tagplane-agent
  namespace: kube-system
  labels: {app.kubernetes.io/name: tagplane-agent}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: tagplane-agent, app.kubernetes.io/component: default}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tagplane-agent, app.kubernetes.io/component: default}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: autopilot.syself.com/machine-type, operator: NotIn, values: [baremetal]}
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
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
              add:
                - DAC_READ_SEARCH # to hash watched files, whoever owns them
                - SYS_CHROOT # to run the host's systemctl
            seccompProfile: {type: RuntimeDefault}
            # The default profiles keep a container from the host's files and its D-Bus.
            appArmorProfile: {type: Unconfined}
            seLinuxOptions: {type: spc_t}
          volumeMounts:
            - {name: host, mountPath: /host, readOnly: true, mountPropagation: HostToContainer}
            - {name: baseline, mountPath: /host/var/lib/tagplane-agent}
            - {name: config, mountPath: /etc/tagplane, readOnly: true}
      volumes:
        - {name: host, hostPath: {path: /, type: Directory}}
        - {name: baseline, hostPath: {path: /var/lib/tagplane-agent, type: DirectoryOrCreate}}
        - {name: config, configMap: {name: tagplane-agent}}
