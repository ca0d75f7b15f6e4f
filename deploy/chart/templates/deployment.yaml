apiVersion: apps/v1
kind: Deployment
metadata:
  name: quorate
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "quorate.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "quorate.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "quorate.labels" . | nindent 8 }}
    spec:
      serviceAccountName: quorate
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: {{ include "quorate.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [/quorate, operator]
          args:
            - --agent-image={{ include "quorate.image" . }}
            - --etcd-image-repository={{ .Values.etcd.imageRepository }}
            - --default-version={{ .Values.etcd.defaultVersion }}
            {{- range .Values.etcd.newestReleases }}
            - --newest-release={{ . }}
            {{- end }}
            - --priority-class={{ .Values.etcd.priorityClassName | default (include "quorate.globalName" .) }}
            - --cluster-domain={{ .Values.clusterDomain }}
            - --max-concurrent-rollouts={{ int .Values.rollout.maxConcurrentClusters }}
            {{- if ((.Values.hosts).nodes).enabled }}
            - --enable-nodes
            {{- end }}
            {{- if (.Values.druid).enabled }}
            - --enable-druid
            {{- if .Values.druid.autoReconcile }}
            - --druid-auto-reconcile
            {{- end }}
            {{- end }}
            {{- with .Values.shard }}
            - --shard={{ . }}
            {{- end }}
            {{- range .Values.watchNamespaces }}
            - --watch-namespace={{ . }}
            {{- end }}
            {{- range .Values.imagePullSecrets }}
            - --image-pull-secret={{ .name }}
            {{- end }}
            {{- if .Values.webhook.enabled }}
            - --webhook-configuration={{ include "quorate.globalName" . }}
            - --webhook-service=quorate-webhook
            {{- end }}
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
          ports:
            - {name: health, containerPort: 8081}
            {{- if .Values.webhook.enabled }}
            - {name: webhook, containerPort: 9443}
            {{- end }}
          livenessProbe:
            httpGet: {path: /livez, port: health}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 3
            timeoutSeconds: 3
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- include "quorate.selector" $ | nindent 14 }}
        {{- end }}
      tolerations:
        {{- $tolerated := list }}
        {{- range .Values.tolerations }}
        {{- $tolerated = append $tolerated (default "" .key) }}
        - {{ toJson . }}
        {{- end }}
        {{- /* The default of five minutes would leave no operator just when a node's members need one. */}}
        {{- range list "node.kubernetes.io/not-ready" "node.kubernetes.io/unreachable" }}
        {{- if not (has . $tolerated) }}
        - {key: {{ . }}, operator: Exists, effect: NoExecute, tolerationSeconds: 20}
        {{- end }}
        {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      priorityClassName: {{ .Values.priorityClassName | default (include "quorate.globalName" .) | quote }}
