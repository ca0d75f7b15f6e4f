{{- if .Values.webhook.enabled -}}
apiVersion: v1
kind: Service
metadata:
  name: quorate-webhook
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "quorate.labels" . | nindent 4 }}
spec:
  selector: {{- include "quorate.selector" . | nindent 4 }}
  ports:
    - {name: webhook, port: 443, targetPort: 9443}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ include "quorate.globalName" . }}
  labels: {{- include "quorate.labels" . | nindent 4 }}
webhooks:
  - name: protect.quorate.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 5
    # The operator sets caBundle. Helm leaves alone a field that the chart never names.
    clientConfig:
      service: {name: quorate-webhook, namespace: {{ quote .Release.Namespace }}, path: /validate, port: 443}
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
    {{- with .Values.watchNamespaces }}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
    {{- end }}
    # The API server decides these itself, so they hold while the operator is down.
    matchConditions:
      - name: not-the-operator
        expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:quorate'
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
{{- end }}
