# RBAC cannot say "only its own taints". admission-policy.yaml does, so never
# apply this file without that one.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tagplane-guard
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tagplane-guard
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tagplane-guard
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tagplane-guard}
subjects:
  - {kind: ServiceAccount, name: tagplane-guard, namespace: kube-system}
---
# A Node has no namespace, so its Events are in "default".
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tagplane-guard
  namespace: default
rules:
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tagplane-guard
  namespace: default
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tagplane-guard}
subjects:
  - {kind: ServiceAccount, name: tagplane-guard, namespace: kube-system}
