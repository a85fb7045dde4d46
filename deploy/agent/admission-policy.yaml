# Confines an agent's token to the Node that its Pod runs on, and there to the
# agent's own labels, annotations and conditions. tagplane-agent policy prints
# this for any configuration and domain.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tagplane-agent-nodes
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      # Labels and annotations can be written through nodes/status too.
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [nodes, nodes/status]
  matchConditions:
    - name: is-the-agent
      expression: request.userInfo.username == 'system:serviceaccount:kube-system:tagplane-agent'
  variables:
    - name: ownLabels
      expression: >-
        ['node.kubernetes.io/worker',
         'instance.hetzner.cloud/is-root-server',
         'autopilot.syself.com/machine-type',
         'autopilot.syself.com/gpu',
         'autopilot.syself.com/virtualization',
         'autopilot.syself.com/tpm']
    - name: topologyLabels
      expression: >-
        ['topology.kubernetes.io/zone',
         'topology.kubernetes.io/region']
    - name: ownAnnotations
      expression: >-
        ['autopilot.syself.com/storage',
         'autopilot.syself.com/disks',
         'autopilot.syself.com/certs',
         'autopilot.syself.com/tamper',
         'autopilot.syself.com/services']
    - name: ownConditions
      expression: >-
        ['StorageLow',
         'DiskFailing',
         'CertificateExpiring',
         'TamperDetected',
         'ServiceDown']
    - {name: new, expression: dyn(object)}
    - {name: old, expression: dyn(oldObject)}
    - {name: newLabels, expression: "variables.new.metadata.?labels.orValue({})"}
    - {name: oldLabels, expression: "variables.old.metadata.?labels.orValue({})"}
    - {name: newAnnotations, expression: "variables.new.metadata.?annotations.orValue({})"}
    - {name: oldAnnotations, expression: "variables.old.metadata.?annotations.orValue({})"}
    - name: changedLabels
      expression: >-
        variables.newLabels.filter(k, variables.newLabels[?k] != variables.oldLabels[?k]) +
        variables.oldLabels.filter(k, !(k in variables.newLabels))
    - name: changedAnnotations
      expression: >-
        variables.newAnnotations.filter(k, variables.newAnnotations[?k] != variables.oldAnnotations[?k]) +
        variables.oldAnnotations.filter(k, !(k in variables.newAnnotations))
    - {name: newManagers, expression: "variables.new.metadata.?managedFields.orValue([])"}
    - {name: oldManagers, expression: "variables.old.metadata.?managedFields.orValue([])"}
    # A zone or region is the agent's if the Node lacks it, or the agent alone manages it.
    - name: foreignTopology
      expression: >-
        variables.topologyLabels.filter(k, k in variables.oldLabels &&
          variables.oldManagers
            .filter(m, m.?fieldsV1[?'f:metadata'][?'f:labels'][?('f:' + k)].hasValue())
            .map(m, m.manager) != ['tagplane-agent-labels'])
    # The agent may remove what its field managers hold from an earlier configuration,
    # and they can come to hold nothing but its own keys.
    - name: oldHeld
      expression: >-
        variables.oldManagers.filter(m, m.manager in ['tagplane-agent-labels', 'tagplane-agent-health'])
    - name: newHeld
      expression: >-
        variables.newManagers.filter(m, m.manager in ['tagplane-agent-labels', 'tagplane-agent-health'])
    - {name: newConditions, expression: "variables.new.status.?conditions.orValue([])"}
    - name: newForeignConditions
      expression: variables.newConditions.filter(c, !(c.type in variables.ownConditions))
    - name: oldForeignConditions
      expression: >-
        variables.old.status.?conditions.orValue([]).filter(c, !(c.type in variables.ownConditions) && (
          variables.newConditions.exists(n, n.type == c.type) ||
          !variables.oldHeld.exists(m, m.?fieldsV1[?'f:status'][?'f:conditions'][?('k:{"type":"' + c.type + '"}')].hasValue())))
  validations:
    - message: tagplane-agent may change only the Node that it runs on
      reason: Forbidden
      expression: >-
        request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]) == [object.metadata.name]
    - message: tagplane-agent may change only its own labels
      reason: Forbidden
      expression: >-
        variables.changedLabels.all(k, k in variables.ownLabels || k in variables.topologyLabels ||
          !(k in variables.newLabels) && variables.oldHeld.exists(m, m.?fieldsV1[?'f:metadata'][?'f:labels'][?('f:' + k)].hasValue()))
    - message: tagplane-agent may not change a zone or region that someone else set
      reason: Forbidden
      expression: variables.changedLabels.all(k, !(k in variables.foreignTopology))
    # A client can write managedFields, and can apply under any manager's name.
    - message: tagplane-agent may not become the only manager of a zone or region that someone else set
      reason: Forbidden
      expression: >-
        variables.foreignTopology.all(k,
          variables.newManagers
            .filter(m, m.?fieldsV1[?'f:metadata'][?'f:labels'][?('f:' + k)].hasValue())
            .map(m, m.manager) != ['tagplane-agent-labels'])
    - message: tagplane-agent may not take a label or annotation from someone else who manages it
      reason: Forbidden
      expression: >-
        variables.oldManagers.all(was, was.manager in ['tagplane-agent-labels', 'tagplane-agent-health'] ||
          ['f:labels', 'f:annotations'].all(part, was.?fieldsV1[?'f:metadata'][?part].orValue({}).all(f,
            f == '.' || f.substring(2) in variables.ownLabels || f.substring(2) in variables.ownAnnotations ||
            variables.newManagers.exists(m, m.manager == was.manager && m.?fieldsV1[?'f:metadata'][?part][?f].hasValue()))))
    - message: tagplane-agent may change only its own annotations
      reason: Forbidden
      expression: >-
        variables.changedAnnotations.all(k, k in variables.ownAnnotations ||
          !(k in variables.newAnnotations) &&
          variables.oldHeld.exists(m, m.?fieldsV1[?'f:metadata'][?'f:annotations'][?('f:' + k)].hasValue()))
    - message: tagplane-agent may change only its own conditions
      reason: Forbidden
      expression: >-
        size(variables.newForeignConditions) == size(variables.oldForeignConditions) &&
        variables.oldForeignConditions.all(c, c in variables.newForeignConditions)
    - message: tagplane-agent may manage only its own labels, annotations and conditions
      reason: Forbidden
      expression: >-
        variables.newHeld.all(m,
          m.?fieldsV1[?'f:metadata'][?'f:labels'].orValue({}).all(f,
            f == '.' || f.substring(2) in variables.ownLabels || f.substring(2) in variables.topologyLabels ||
            variables.oldHeld.exists(was, was.?fieldsV1[?'f:metadata'][?'f:labels'][?f].hasValue())) &&
          m.?fieldsV1[?'f:metadata'][?'f:annotations'].orValue({}).all(f,
            f == '.' || f.substring(2) in variables.ownAnnotations ||
            variables.oldHeld.exists(was, was.?fieldsV1[?'f:metadata'][?'f:annotations'][?f].hasValue())) &&
          m.?fieldsV1[?'f:status'][?'f:conditions'].orValue({}).all(f,
            f == '.' || variables.ownConditions.exists(c, f == 'k:{"type":"' + c + '"}') ||
            variables.oldHeld.exists(was, was.?fieldsV1[?'f:status'][?'f:conditions'][?f].hasValue())))
    - message: tagplane-agent may change nothing in a Node's status but conditions
      reason: Forbidden
      expression: >-
        [variables.new.status, variables.old.status].all(status, status.all(field,
          field == 'conditions' || variables.new.status[?field] == variables.old.status[?field]))
    - message: tagplane-agent may not change a Node's spec, owners or finalizers
      reason: Forbidden
      expression: >-
        variables.new.?spec == variables.old.?spec &&
        variables.new.metadata.?ownerReferences == variables.old.metadata.?ownerReferences &&
        variables.new.metadata.?finalizers == variables.old.metadata.?finalizers
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tagplane-agent-nodes
spec:
  policyName: tagplane-agent-nodes
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tagplane-agent-events
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [events]
  matchConditions:
    - name: is-the-agent
      expression: request.userInfo.username == 'system:serviceaccount:kube-system:tagplane-agent'
  validations:
    - message: tagplane-agent may record Events only for the Node that it runs on
      reason: Forbidden
      expression: >-
        object.involvedObject.kind == 'Node' &&
        request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]) == [object.involvedObject.name]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tagplane-agent-events
spec:
  policyName: tagplane-agent-events
  validationActions: [Deny]
