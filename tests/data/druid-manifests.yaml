# What a user of etcd-druid would apply. The tests vary each.
apiVersion: druid.gardener.cloud/v1alpha1
kind: Etcd
metadata: {name: etcd-test}
spec:
  replicas: 3
  labels: {gardener.cloud/role: controlplane}
  annotations: {team: storage}
  etcd:
    quota: 8Gi
    metrics: basic
    clientPort: 2379
    serverPort: 2380
    defragmentationSchedule: "30 2 * * *"
    resources: {requests: {cpu: 100m, memory: 200Mi}}
  backup:
    fullSnapshotSchedule: "0 3 * * *"
    deltaSnapshotPeriod: 300s
    garbageCollectionPolicy: Exponential
    compression: {enabled: true, policy: gzip}
  sharedConfig: {autoCompactionMode: periodic, autoCompactionRetention: 30m}
---
apiVersion: druid.gardener.cloud/v1alpha1
kind: EtcdOpsTask
metadata: {name: full-snapshot}
spec:
  etcdName: etcd-test
  config: {onDemandSnapshot: {type: full}}
---
apiVersion: druid.gardener.cloud/v1alpha1
kind: EtcdCopyBackupsTask
metadata: {name: etcd-test}
