{{- if dig "crds" "upgrade" true .Values.AsMap }}
{{- $name := printf "%s-crds" (include "quorate.globalName" .) }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: quorate-crds
  namespace: {{ quote .Release.Namespace }}
  {{- include "quorate.beforeUpgrade" 0 | trim | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  {{- include "quorate.beforeUpgrade" 0 | trim | nindent 2 }}
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [etcdclusters.quorate.dev, etcdmembers.quorate.dev, etcdtasks.quorate.dev, etcdusers.quorate.dev]
    verbs: [get, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  {{- include "quorate.beforeUpgrade" 0 | trim | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: quorate-crds, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: quorate-crds
  namespace: {{ quote .Release.Namespace }}
  {{- include "quorate.beforeUpgrade" 1 | trim | nindent 2 }}
spec:
  backoffLimit: 3
  template:
    spec:
      serviceAccountName: quorate-crds
      restartPolicy: Never
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: apply
          image: {{ include "quorate.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [/quorate, crd, --apply]
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      {{- range $key := list "imagePullSecrets" "nodeSelector" "affinity" "tolerations" }}
      {{- with index $.Values $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
{{- end }}
