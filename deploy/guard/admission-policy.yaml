# Confines the guard's token to its own NoSchedule taints, so that it can evict nothing.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tagplane-guard
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [nodes]
  matchConditions:
    - name: is-the-guard
      expression: request.userInfo.username == 'system:serviceaccount:kube-system:tagplane-guard'
  variables:
    - {name: new, expression: dyn(object)}
    - {name: old, expression: dyn(oldObject)}
    - name: othersTaints
      expression: >-
        [variables.new, variables.old].map(node, node.spec.?taints.orValue([])
          .filter(t, !(t.key.startsWith('tagplane-guard/') && t.effect == 'NoSchedule')))
  validations:
    - message: tagplane-guard may change only its own NoSchedule taints
      reason: Forbidden
      expression: variables.othersTaints[0] == variables.othersTaints[1]
    - message: tagplane-guard may change nothing of a Node but taints
      reason: Forbidden
      expression: >-
        [variables.new.spec, variables.old.spec].all(spec, spec.all(field,
          field == 'taints' || variables.new.spec[?field] == variables.old.spec[?field])) &&
        ['labels', 'annotations', 'ownerReferences', 'finalizers'].all(field,
          variables.new.metadata[?field] == variables.old.metadata[?field])
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tagplane-guard
spec:
  policyName: tagplane-guard
  validationActions: [Deny]
