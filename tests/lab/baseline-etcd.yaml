# Three etcd members with no operator, no TLS and no backups. It proves the lab, and its time
# from `kubectl apply` to three healthy members is the floor that any operator is measured against.
apiVersion: v1
kind: Service
metadata: {name: baseline}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: baseline}
  ports: [{name: peer, port: 2380}]
---
apiVersion: v1
kind: Service
metadata: {name: baseline-client}
spec:
  selector: {app: baseline}
  ports: [{name: client, port: 2379}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: baseline}
spec:
  serviceName: baseline
  replicas: 3
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: baseline}}
  template:
    metadata: {labels: {app: baseline}}
    spec:
      securityContext: {runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {matchLabels: {app: baseline}}
      containers:
        - name: etcd
          image: kubelab.local/etcd:v3.6.18
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          env:
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: NS, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
          command:
            - etcd
            - --name=$(POD)
            - --data-dir=/data/etcd
            - --listen-client-urls=http://0.0.0.0:2379
            - --listen-peer-urls=http://0.0.0.0:2380
            - --advertise-client-urls=http://$(POD).baseline.$(NS).svc:2379
            - --initial-advertise-peer-urls=http://$(POD).baseline.$(NS).svc:2380
            - --initial-cluster=baseline-0=http://baseline-0.baseline.$(NS).svc:2380,baseline-1=http://baseline-1.baseline.$(NS).svc:2380,baseline-2=http://baseline-2.baseline.$(NS).svc:2380
          readinessProbe: {httpGet: {path: /health, port: 2379}, periodSeconds: 1}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
