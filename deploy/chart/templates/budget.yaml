apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: quorate
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "quorate.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "quorate.selector" . | nindent 6 }}
