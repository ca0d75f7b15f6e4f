{{- define "quorate.rules.watchedNamespace" }}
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
{{- /* OpenShift keeps a namespace's user IDs in its annotations. */}}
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
{{- if (.Values.druid).enabled }}
- apiGroups: [druid.gardener.cloud]
  resources: [etcds, etcdopstasks, etcdcopybackupstasks]
  verbs: [get, list, watch, update, delete]
- apiGroups: [druid.gardener.cloud]
  resources: [etcds/status, etcdopstasks/status, etcdcopybackupstasks/status]
  verbs: [update]
- apiGroups: [quorate.dev]
  resources: [etcdclusters]
  verbs: [create]
- apiGroups: [apps]
  resources: [statefulsets]
  verbs: [get, patch, delete]
{{- end }}
{{- with ((.Values.hosts).machines).infrastructureGroups }}
- apiGroups: {{ toJson . }}
  resources: ["*"]
  verbs: [get, create, delete]
{{- end }}
{{- end }}

{{- define "quorate.rules.cluster" }}
- apiGroups: [""]
  resources: [nodes]
  verbs: [get, list]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get]
{{- if ((.Values.hosts).nodes).enabled }}
{{- if and .Values.watchNamespaces (not (has .Release.Namespace .Values.watchNamespaces)) }}
{{- fail "hosts.nodes.enabled needs the operator's own namespace among watchNamespaces" }}
{{- end }}
- apiGroups: [cluster.x-k8s.io]
  resources: [machines]
  verbs: [get, patch]
{{- end }}
{{- if (.Values.druid).enabled }}
- apiGroups: ["", coordination.k8s.io]
  resources: [pods, leases]
  verbs: [list]
{{- end }}
{{- if .Values.webhook.enabled }}
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  resourceNames: [{{ include "quorate.globalName" . }}]
  verbs: [get, patch]
{{- end }}
{{- if not .Values.watchNamespaces }}
{{- include "quorate.rules.watchedNamespace" . }}
{{- end }}
{{- end }}

{{- /* RBAC cannot limit create to a name. */}}
{{- define "quorate.rules.ownNamespace" }}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [quorate]
  verbs: [get, update, patch]
{{- /* To find the node of a leader that has fallen silent. */}}
- apiGroups: [""]
  resources: [pods]
  verbs: [get]
{{- if ((.Values.hosts).nodes).enabled }}
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, create, patch]
{{- end }}
{{- if .Values.webhook.enabled }}
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [quorate-webhook]
  verbs: [get, update, patch]
{{- end }}
{{- end -}}

apiVersion: v1
kind: ServiceAccount
metadata:
  name: quorate
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "quorate.labels" . | nindent 4 }}

{{- $name := include "quorate.globalName" . }}
{{- include "quorate.grant" (dict "root" . "kind" "ClusterRole" "name" $name
      "rules" (include "quorate.rules.cluster" .)) }}
{{- include "quorate.grant" (dict "root" . "kind" "Role" "name" "quorate" "namespace" .Release.Namespace
      "rules" (include "quorate.rules.ownNamespace" .)) }}
{{- range .Values.watchNamespaces }}
{{- include "quorate.grant" (dict "root" $ "kind" "Role" "name" $name "namespace" .
      "rules" (include "quorate.rules.watchedNamespace" $)) }}
{{- end }}
