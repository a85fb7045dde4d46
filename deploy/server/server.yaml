# Three replicas over PostgreSQL. docs/server.md says which secrets to make first.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tagplane
  labels: &labels {app.kubernetes.io/name: tagplane}
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      # Otherwise the Service would set TAGPLANE_* variables.
      enableServiceLinks: false
      # The drain, and then up to 23 s for requests under way.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: *labels
      containers:
        - name: tagplane
          image: tagplane # Build the Dockerfile, and name your own registry here.
          args:
            - serve
            - --listen=:8420
            - --tls-cert=/etc/tagplane/tls/tls.crt
            - --tls-key=/etc/tagplane/tls/tls.key
            - --account-files=/etc/tagplane/accounts
            - --log-format=json
            - --drain=10s
          envFrom:
            - secretRef: {name: tagplane}
            - secretRef: {name: tagplane-clouds, optional: true}
          ports:
            - {name: https, containerPort: 8420}
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 5
            timeoutSeconds: 4
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tls, mountPath: /etc/tagplane/tls, readOnly: true}
            - {name: accounts, mountPath: /etc/tagplane/accounts, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: tagplane-tls}
        - name: accounts
          secret: {secretName: tagplane-account-files, optional: true}
---
apiVersion: v1
kind: Service
metadata:
  name: tagplane
spec:
  selector: {app.kubernetes.io/name: tagplane}
  ports:
    - {name: https, port: 443, targetPort: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tagplane
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: tagplane}
