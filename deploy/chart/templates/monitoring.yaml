{{- if (.Values.monitoring).enabled }}
{{- $labels := merge (include "quorate.labels" . | fromYaml) (.Values.monitoring.labels | default dict) }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: quorate
  namespace: {{ quote .Release.Namespace }}
  labels: {{ toJson $labels }}
spec:
  selector:
    matchLabels: {{- include "quorate.selector" . | nindent 6 }}
  # Its series carry the namespaces of their clusters.
  podMetricsEndpoints: [{port: health, honorLabels: true}]
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: quorate-members
  namespace: {{ quote .Release.Namespace }}
  labels: {{ toJson $labels }}
spec:
  namespaceSelector: {{ toJson (ternary (dict "any" true) (dict "matchNames" .Values.watchNamespaces) (empty .Values.watchNamespaces)) }}
  selector:
    matchLabels: {app.kubernetes.io/managed-by: quorate, app.kubernetes.io/name: etcd}
  podMetricsEndpoints:
    {{- range list "metrics" "agent" }}
    - port: {{ . }}
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_instance], targetLabel: etcd_cluster}
        - {sourceLabels: [__meta_kubernetes_pod_name], targetLabel: member}
    {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: quorate-targets
  namespace: {{ quote .Release.Namespace }}
  labels: {{ toJson $labels }}
spec:
  selector: {{- include "quorate.selector" . | nindent 4 }}
  ports: [{name: health, port: 8081, targetPort: health}]
{{- if .Capabilities.APIVersions.Has "monitoring.coreos.com/v1alpha1/ScrapeConfig" }}
---
# Members on nodes and machines.
apiVersion: monitoring.coreos.com/v1alpha1
kind: ScrapeConfig
metadata:
  name: quorate-hosts
  namespace: {{ quote .Release.Namespace }}
  labels: {{ toJson $labels }}
spec:
  httpSDConfigs:
    - {url: "http://quorate-targets.{{ .Release.Namespace }}.svc:8081/targets", refreshInterval: 15s}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: quorate
  namespace: {{ quote .Release.Namespace }}
  labels: {{ toJson $labels }}
spec: {{- .Files.Get "monitoring/alerts.yaml" | replace "RUNBOOKS" (.Values.monitoring.runbookURL | default "docs/runbooks.md") | nindent 2 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: quorate-dashboard
  namespace: {{ quote .Release.Namespace }}
  labels: {{ toJson (merge (dict "grafana_dashboard" "1") $labels) }}
data:
  quorate.json: {{ .Files.Get "monitoring/dashboard.yaml" | fromYaml | toJson | quote }}
{{- end }}
