# RBAC cannot say "only its own Node, and only its own keys". admission-policy.yaml
# does, so never apply this file without that one.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tagplane-agent
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tagplane-agent
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, patch]
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tagplane-agent
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tagplane-agent}
subjects:
  - {kind: ServiceAccount, name: tagplane-agent, namespace: kube-system}
---
# A Node has no namespace, so its Events are in "default".
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tagplane-agent
  namespace: default
rules:
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tagplane-agent
  namespace: default
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tagplane-agent}
subjects:
  - {kind: ServiceAccount, name: tagplane-agent, namespace: kube-system}
