# Above ordinary Pods, which are evicted first and make room; below Kubernetes's own.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ include "quorate.globalName" . }}
  labels: {{- include "quorate.labels" . | nindent 4 }}
value: 1000000
description: etcd's members, and the operator that brings them back.
