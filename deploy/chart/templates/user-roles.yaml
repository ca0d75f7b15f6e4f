apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "quorate.globalName" . }}:view
  labels:
    {{- include "quorate.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [quorate.dev]
    resources: [etcdclusters, etcdmembers, etcdtasks, etcdusers]
    verbs: [get, list, watch]
  - apiGroups: [quorate.dev]
    resources: [etcdclusters/scale, etcdclusters/status, etcdmembers/status, etcdtasks/status, etcdusers/status]
    verbs: [get]
---
# Kubernetes' edit role includes view, and admin includes edit. Members are written by Quorate alone.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "quorate.globalName" . }}:edit
  labels:
    {{- include "quorate.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [quorate.dev]
    resources: [etcdclusters, etcdtasks, etcdusers]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [quorate.dev]
    resources: [etcdclusters/scale]
    verbs: [update, patch]
