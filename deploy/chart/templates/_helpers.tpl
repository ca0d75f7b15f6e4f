{{- define "quorate.selector" -}}
app.kubernetes.io/name: quorate
app.kubernetes.io/component: operator
{{- end }}

{{/* Never managed-by=quorate: that label marks what the operator owns and the webhook guards. */}}
{{- define "quorate.labels" -}}
{{ include "quorate.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "quorate.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag }}
{{- end }}

{{/* For objects outside the release's namespace, so that operators of different namespaces can coexist. */}}
{{- define "quorate.globalName" -}}
quorate-{{ .Release.Namespace }}
{{- end }}

{{/* Takes root, kind (Role or ClusterRole), name, rules, and namespace for a Role. */}}
{{- define "quorate.grant" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "quorate.labels" .root | nindent 4 }}
rules: {{- .rules | trim | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "quorate.labels" .root | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ .kind }}, name: {{ .name }}}
subjects:
  - {kind: ServiceAccount, name: quorate, namespace: {{ quote .root.Release.Namespace }}}
{{- end }}

{{/* Takes a weight. The object, and any right that it gives, exists only until the hooks have succeeded. */}}
{{- define "quorate.beforeUpgrade" }}
annotations:
  helm.sh/hook: pre-upgrade
  helm.sh/hook-weight: {{ quote . }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
