# A flag's value may be text, a number or a boolean, and a CRD's own rules cannot go through a map of mixed types.
{{- $name := printf "%s-flags" (include "quorate.globalName" . ) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "quorate.labels" . | nindent 4 }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [quorate.dev], apiVersions: [v1], resources: [etcdclusters], operations: [CREATE, UPDATE]}
  variables:
    - {name: flags, expression: "dyn(object).?spec.?etcd.?flags.orValue({})"}
  validations:
    - message: "spec.etcd.flags: write a flag's name alone, without leading dashes, such as snapshot-count"
      expression: variables.flags.all(name, name.matches('^[a-z][a-z0-9-]*$'))
    - message: "spec.etcd.flags: a value is text, a number or a boolean. Write a list as text with commas"
      expression: variables.flags.all(name, type(variables.flags[name]) != list && type(variables.flags[name]) != map)
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "quorate.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
