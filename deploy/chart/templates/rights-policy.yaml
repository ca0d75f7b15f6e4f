# The operator acts with its own rights, so whoever asks it for something must have the right to do that themselves.
{{- $name := printf "%s-rights" (include "quorate.globalName" . ) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "quorate.labels" . | nindent 4 }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [quorate.dev], apiVersions: [v1], resources: [etcdclusters], operations: [CREATE, UPDATE]}
      - {apiGroups: [quorate.dev], apiVersions: [v1], resources: [etcdtasks], operations: [CREATE]}
      - {apiGroups: [quorate.dev], apiVersions: [v1], resources: [etcdmembers], operations: [CREATE, UPDATE]}
      {{- if .Values.druid.enabled }}
      - apiGroups: [druid.gardener.cloud]
        apiVersions: [v1alpha1]
        resources: [etcds, etcdcopybackupstasks]
        operations: [CREATE, UPDATE]
      {{- end }}
    {{- with .Values.watchNamespaces }}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
    {{- end }}
  variables:
    # A field needs a right only when it is set or changed, so that others can still scale the cluster.
    - {name: now, expression: "dyn(object).spec"}
    - {name: was, expression: "oldObject == null ? dyn({}) : dyn(oldObject).spec"}
    # Whoever may do this can also mount every Secret and claim of the namespace.
    - name: makesPods
      expression: authorizer.group('').resource('pods').namespace(request.namespace).check('create').allowed()
    - name: readsSecrets
      expression: >-
        variables.makesPods ||
        authorizer.group('').resource('secrets').namespace(request.namespace).check('get').allowed()
  validations:
    {{- $changed := "(variables.now.%[1]s.hasValue() && variables.now.%[1]s != variables.was.%[1]s)" }}
    - reason: Forbidden
      message: >-
        a template, an image or hosts.nodes decides what a Pod runs and mounts, so it needs the right to create Pods
        in this namespace
      expression: >-
        !({{ printf $changed "?hosts.?pods.?template" }} ||
          {{ printf $changed "?hosts.?nodes" }} ||
          {{ printf $changed "?etcd.?image" }}) ||
        variables.makesPods
    - reason: Forbidden
      message: a pvc:// store mounts a claim, so it needs the right to create Pods in this namespace
      expression: >-
        ![[variables.now.?backup.?url, variables.was.?backup.?url],
          [variables.now.?bootstrap.?fromBackup.?url, variables.was.?bootstrap.?fromBackup.?url],
          [variables.now.?copyBackups.?to.?url, optional.none()]].exists(
            pair, pair[0].orValue('').startsWith('pvc:') && pair[0] != pair[1]) ||
        variables.makesPods
    - reason: Forbidden
      message: hosts.machines needs the right to create Machines in this namespace
      expression: >-
        !{{ printf $changed "?hosts.?machines" }} ||
        authorizer.group('cluster.x-k8s.io').resource('machines').namespace(request.namespace).check('create').allowed()
    - reason: Forbidden
      message: >-
        a store, a source, restoreKeys, TLS settings or a password decide who gets the data or a Secret's content, so they need the
        right to read this namespace's Secrets
      expression: >-
        !({{ printf $changed "?backup" }} ||
          {{ printf $changed "?standby" }} ||
          {{ printf $changed "?bootstrap.?fromBackup" }} ||
          {{ printf $changed "?bootstrap.?join" }} ||
          {{ printf $changed "?tls" }} ||
          {{ printf $changed "?auth.?rootPasswordSecretRef" }} ||
          has(variables.now.copyBackups) || has(variables.now.restoreKeys) || variables.now.?restore.?from.hasValue()) ||
        variables.readsSecrets
    - reason: Forbidden
      message: with an issuerRef, the spec decides what cert-manager signs, so it needs the right to create Certificates
      expression: >-
        !(variables.now.?tls.?client.?issuerRef.hasValue() || variables.now.?tls.?peer.?issuerRef.hasValue()) ||
        !({{ printf $changed "?tls" }} || {{ printf $changed "?clientService" }}) ||
        authorizer.group('cert-manager.io').resource('certificates').namespace(request.namespace).check('create').allowed()
    - reason: Forbidden
      message: clientService makes and takes over Services, so it needs the right to update them in this namespace
      expression: >-
        !{{ printf $changed "?clientService" }} ||
        authorizer.group('').resource('services').namespace(request.namespace).check('update').allowed()
    - reason: Forbidden
      message: an EtcdMember decides what a Pod runs and mounts, so it needs the right to create Pods in this namespace
      expression: request.resource.resource != 'etcdmembers' || variables.now == variables.was || variables.makesPods
    {{- if .Values.druid.enabled }}
    # etcd-druid's fields that become those above. Its `backup` and `etcd.image` have the same names.
    - reason: Forbidden
      message: Pods' labels, annotations, priority and placement need the right to create Pods in this namespace
      expression: >-
        !({{ printf $changed "?labels" }} ||
          {{ printf $changed "?annotations" }} ||
          {{ printf $changed "?podLabels" }} ||
          {{ printf $changed "?priorityClassName" }} ||
          {{ printf $changed "?schedulingConstraints" }}) ||
        variables.makesPods
    - reason: Forbidden
      message: a store, a source or TLS settings need the right to read this namespace's Secrets
      expression: >-
        !({{ printf $changed "?sourceStore" }} ||
          {{ printf $changed "?targetStore" }} ||
          {{ printf $changed "?etcd.?clientUrlTls" }} ||
          {{ printf $changed "?etcd.?peerUrlTls" }} ||
          {{ printf $changed "?etcd.?bootstrapWithExistingCluster" }}) ||
        variables.readsSecrets
    - reason: Forbidden
      message: etcd.clientService needs the right to update Services in this namespace
      expression: >-
        !{{ printf $changed "?etcd.?clientService" }} ||
        authorizer.group('').resource('services').namespace(request.namespace).check('update').allowed()
    {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "quorate.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
