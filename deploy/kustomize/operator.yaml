# Generated from the chart by `make crds`.
apiVersion: v1
kind: Namespace
metadata: {name: quorate-system}
---
# Source: quorate/templates/priority.yaml
# Above ordinary Pods, which are evicted first and make room; below Kubernetes's own.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: quorate-quorate-system
  labels:
    app.kubernetes.io/name: quorate
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: "0.1.0"
value: 1000000
description: etcd's members, and the operator that brings them back.
---
# Source: quorate/templates/budget.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: quorate
  namespace: "quorate-system"
  labels:
    app.kubernetes.io/name: quorate
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: "0.1.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: quorate
      app.kubernetes.io/component: operator
---
# Source: quorate/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: quorate
  namespace: "quorate-system"
  labels:
    app.kubernetes.io/name: quorate
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: "0.1.0"
---
# Source: quorate/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: quorate-quorate-system
  labels:
    app.kubernetes.io/name: quorate
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [quorate-quorate-system]
    verbs: [get, patch]
  - apiGroups: [quorate.dev]
    resources: [etcdclusters]
    verbs: [get, list, watch, patch]
  - apiGroups: [quorate.dev]
    resources: [etcdmembers]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [quorate.dev]
    resources: [etcdtasks]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [quorate.dev]
    resources: [etcdusers]
    verbs: [get, list, watch]
  - apiGroups: [quorate.dev]
    resources: [etcdclusters/status, etcdmembers/status, etcdtasks/status, etcdusers/status]
    verbs: [get, update, patch]
  - apiGroups: [quorate.dev]
    resources: [etcdclusters/finalizers, etcdmembers/finalizers, etcdtasks/finalizers, etcdusers/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [pods, services, secrets, persistentvolumeclaims]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods/resize]
    verbs: [patch]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch, list]
  - apiGroups: [cert-manager.io]
    resources: [certificates]
    verbs: [get, create, patch, delete]
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters]
    verbs: [get, patch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [controlplane.cluster.x-k8s.io]
    resources: [kubeadmcontrolplanes]
    verbs: [get, patch]
  - apiGroups: ["infrastructure.cluster.x-k8s.io"]
    resources: ["*"]
    verbs: [get, create, delete]
---
# Source: quorate/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: quorate-quorate-system:view
  labels:
    app.kubernetes.io/name: quorate
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: "0.1.0"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [quorate.dev]
    resources: [etcdclusters, etcdmembers, etcdtasks, etcdusers]
    verbs: [get, list, watch]
  - apiGroups: [quorate.dev]
    resources: [etcdclusters/scale, etcdclusters/status, etcdmembers/status, etcdtasks/status, etcdusers/status]
    verbs: [get]
---
# Source: quorate/templates/user-roles.yaml
# Kubernetes' edit role includes view, and admin includes edit. Members are written by Quorate alone.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: quorate-quorate-system:edit
  labels:
    app.kubernetes.io/name: quorate
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: "0.1.0"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [quorate.dev]
    resources: [etcdclusters, etcdtasks, etcdusers]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [quorate.dev]
    resources: [etcdclusters/scale]
    verbs: [update, patch]
---
# Source: quorate/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: quorate-quorate-system
  labels:
    app.kubernetes.io/name: quorate
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: "0.1.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: quorate-quorate-system}
subjects:
  - {kind: ServiceAccount, name: quorate, namespace: "quorate-system"}
---
# Source: quorate/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: quorate
  namespace: "quorate-system"
  labels:
    app.kubernetes.io/name: quorate
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [quorate]
    verbs: [get, update, patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [quorate-webhook]
    verbs: [get, update, patch]
---
# Source: quorate/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: quorate
  namespace: "quorate-system"
  labels:
    app.kubernetes.io/name: quorate
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: "0.1.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: quorate}
subjects:
  - {kind: ServiceAccount, name: quorate, namespace: "quorate-system"}
---
# Source: quorate/templates/webhook.yaml
apiVersion: v1
kind: Service
metadata:
  name: quorate-webhook
  namespace: "quorate-system"
  labels:
    app.kubernetes.io/name: quorate
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: "0.1.0"
spec:
  selector:
    app.kubernetes.io/name: quorate
    app.kubernetes.io/component: operator
  ports:
    - {name: webhook, port: 443, targetPort: 9443}
---
# Source: quorate/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: quorate
  namespace: "quorate-system"
  labels:
    app.kubernetes.io/name: quorate
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: "0.1.0"
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: quorate
      app.kubernetes.io/component: operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: quorate
        app.kubernetes.io/component: operator
        app.kubernetes.io/version: "0.1.0"
    spec:
      serviceAccountName: quorate
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: "localhost/quorate:dev"
          imagePullPolicy: IfNotPresent
          command: [/quorate, operator]
          args:
            - --agent-image=localhost/quorate:dev
            - --etcd-image-repository=gcr.io/etcd-development/etcd
            - --default-version=3.6.18
            - --newest-release=3.4.45
            - --newest-release=3.5.37
            - --newest-release=3.6.18
            - --newest-release=3.7.5
            - --priority-class=quorate-quorate-system
            - --cluster-domain=cluster.local
            - --max-concurrent-rollouts=1
            - --webhook-configuration=quorate-quorate-system
            - --webhook-service=quorate-webhook
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
          ports:
            - {name: health, containerPort: 8081}
            - {name: webhook, containerPort: 9443}
          livenessProbe:
            httpGet: {path: /livez, port: health}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 3
            timeoutSeconds: 3
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 20m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: quorate
              app.kubernetes.io/component: operator
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: quorate
              app.kubernetes.io/component: operator
      tolerations:
        - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 20}
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 20}
      priorityClassName: "quorate-quorate-system"
---
# Source: quorate/templates/webhook.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: quorate-quorate-system
  labels:
    app.kubernetes.io/name: quorate
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: "0.1.0"
webhooks:
  - name: protect.quorate.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 5
    # The operator sets caBundle. Helm leaves alone a field that the chart never names.
    clientConfig:
      service: {name: quorate-webhook, namespace: "quorate-system", path: /validate, port: 443}
    # Never Pods: a drain must work while the operator is down.
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [services, secrets, persistentvolumeclaims]
        operations: [UPDATE, DELETE]
        scope: Namespaced
      - apiGroups: [policy]
        apiVersions: [v1]
        resources: [poddisruptionbudgets]
        operations: [UPDATE, DELETE]
        scope: Namespaced
      - apiGroups: [quorate.dev]
        apiVersions: [v1]
        resources: [etcdmembers]
        operations: [UPDATE, DELETE]
        scope: Namespaced
    objectSelector:
      matchLabels: {app.kubernetes.io/managed-by: quorate}
    # The API server decides these itself, so they hold while the operator is down.
    matchConditions:
      - name: not-the-operator
        expression: request.userInfo.username != 'system:serviceaccount:quorate-system:quorate'
      - name: not-the-operator-of-another-shard
        expression: >-
          !(request.userInfo.username.matches('^system:serviceaccount:[^:]+:quorate$') &&
            authorizer.group('quorate.dev').resource('etcdclusters').subresource('status')
              .namespace(request.namespace).check('update').allowed())
      - name: not-kubernetes-itself
        expression: >-
          !request.userInfo.username.startsWith('system:serviceaccount:kube-system:') &&
          !(request.userInfo.username in ['system:kube-controller-manager', 'system:kube-scheduler']) &&
          !('system:nodes' in request.userInfo.?groups.orValue([]))
      # objectSelector also matches when only the new object has the label.
      - name: was-quorates
        expression: oldObject.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'quorate'
      - name: not-a-claim-set-aside
        expression: >-
          request.resource.resource != 'persistentvolumeclaims' ||
          oldObject.metadata.?labels[?'quorate.dev/set-aside'].orValue('') != 'true'
      # Provisioners and backup tools write annotations and finalizers. The API server writes the others listed.
      - name: more-than-annotations-or-finalizers
        expression: >-
          request.operation != 'UPDATE' ||
          [[object, oldObject], [oldObject, object]].exists(pair,
            pair[0].exists(field, field != 'metadata' && (!(field in pair[1]) || pair[0][field] != pair[1][field])) ||
            pair[0].metadata.exists(field,
              !(field in ['annotations', 'finalizers', 'managedFields', 'resourceVersion', 'generation']) &&
              (!(field in pair[1].metadata) || pair[0].metadata[field] != pair[1].metadata[field])))
---
# Source: quorate/templates/deletion-policy.yaml
# A deletion in the foreground takes the Pods first, while their votes still count in the source.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: quorate-quorate-system
  labels:
    app.kubernetes.io/name: quorate
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: "0.1.0"
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [quorate.dev], apiVersions: [v1], resources: [etcdclusters], operations: [DELETE]}
  validations:
    - expression: >-
        !has(oldObject.status) || !has(oldObject.status.migration) ||
        request.options.?propagationPolicy.orValue('') != 'Foreground'
      message: >-
        it is migrating, and a deletion in the foreground would cost the source its quorum:
        delete it in the background, or scale it to 0 first
---
# Source: quorate/templates/flags-policy.yaml
# A flag's value may be text, a number or a boolean, and a CRD's own rules cannot go through a map of mixed types.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: quorate-quorate-system-flags
  labels:
    app.kubernetes.io/name: quorate
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: "0.1.0"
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
# Source: quorate/templates/rights-policy.yaml
# The operator acts with its own rights, so whoever asks it for something must have the right to do that themselves.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: quorate-quorate-system-rights
  labels:
    app.kubernetes.io/name: quorate
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: "0.1.0"
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [quorate.dev], apiVersions: [v1], resources: [etcdclusters], operations: [CREATE, UPDATE]}
      - {apiGroups: [quorate.dev], apiVersions: [v1], resources: [etcdtasks], operations: [CREATE]}
      - {apiGroups: [quorate.dev], apiVersions: [v1], resources: [etcdmembers], operations: [CREATE, UPDATE]}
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
    - reason: Forbidden
      message: >-
        a template, an image or hosts.nodes decides what a Pod runs and mounts, so it needs the right to create Pods
        in this namespace
      expression: >-
        !((variables.now.?hosts.?pods.?template.hasValue() && variables.now.?hosts.?pods.?template != variables.was.?hosts.?pods.?template) ||
          (variables.now.?hosts.?nodes.hasValue() && variables.now.?hosts.?nodes != variables.was.?hosts.?nodes) ||
          (variables.now.?etcd.?image.hasValue() && variables.now.?etcd.?image != variables.was.?etcd.?image)) ||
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
        !(variables.now.?hosts.?machines.hasValue() && variables.now.?hosts.?machines != variables.was.?hosts.?machines) ||
        authorizer.group('cluster.x-k8s.io').resource('machines').namespace(request.namespace).check('create').allowed()
    - reason: Forbidden
      message: >-
        a store, a source, restoreKeys, TLS settings or a password decide who gets the data or a Secret's content, so they need the
        right to read this namespace's Secrets
      expression: >-
        !((variables.now.?backup.hasValue() && variables.now.?backup != variables.was.?backup) ||
          (variables.now.?standby.hasValue() && variables.now.?standby != variables.was.?standby) ||
          (variables.now.?bootstrap.?fromBackup.hasValue() && variables.now.?bootstrap.?fromBackup != variables.was.?bootstrap.?fromBackup) ||
          (variables.now.?bootstrap.?join.hasValue() && variables.now.?bootstrap.?join != variables.was.?bootstrap.?join) ||
          (variables.now.?tls.hasValue() && variables.now.?tls != variables.was.?tls) ||
          (variables.now.?auth.?rootPasswordSecretRef.hasValue() && variables.now.?auth.?rootPasswordSecretRef != variables.was.?auth.?rootPasswordSecretRef) ||
          has(variables.now.copyBackups) || has(variables.now.restoreKeys) || variables.now.?restore.?from.hasValue()) ||
        variables.readsSecrets
    - reason: Forbidden
      message: with an issuerRef, the spec decides what cert-manager signs, so it needs the right to create Certificates
      expression: >-
        !(variables.now.?tls.?client.?issuerRef.hasValue() || variables.now.?tls.?peer.?issuerRef.hasValue()) ||
        !((variables.now.?tls.hasValue() && variables.now.?tls != variables.was.?tls) || (variables.now.?clientService.hasValue() && variables.now.?clientService != variables.was.?clientService)) ||
        authorizer.group('cert-manager.io').resource('certificates').namespace(request.namespace).check('create').allowed()
    - reason: Forbidden
      message: clientService makes and takes over Services, so it needs the right to update them in this namespace
      expression: >-
        !(variables.now.?clientService.hasValue() && variables.now.?clientService != variables.was.?clientService) ||
        authorizer.group('').resource('services').namespace(request.namespace).check('update').allowed()
    - reason: Forbidden
      message: an EtcdMember decides what a Pod runs and mounts, so it needs the right to create Pods in this namespace
      expression: request.resource.resource != 'etcdmembers' || variables.now == variables.was || variables.makesPods
---
# Source: quorate/templates/deletion-policy.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: quorate-quorate-system
  labels:
    app.kubernetes.io/name: quorate
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: quorate-quorate-system
  validationActions: [Deny]
---
# Source: quorate/templates/flags-policy.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: quorate-quorate-system-flags
  labels:
    app.kubernetes.io/name: quorate
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: quorate-quorate-system-flags
  validationActions: [Deny]
---
# Source: quorate/templates/rights-policy.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: quorate-quorate-system-rights
  labels:
    app.kubernetes.io/name: quorate
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: quorate-quorate-system-rights
  validationActions: [Deny]
