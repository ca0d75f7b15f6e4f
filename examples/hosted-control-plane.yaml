# etcd for one hosted kube-apiserver. docs/production.md has its flags.
apiVersion: quorate.dev/v1
kind: EtcdCluster
metadata: {name: main}
spec:
  etcd:
    # kube-apiserver compacts the history itself.
    autoCompaction: "off"
---
apiVersion: quorate.dev/v1
kind: EtcdCluster
metadata: {name: events}
spec:
  tls:
    # kube-apiserver holds one client certificate and one CA for all its clusters, so both use the CA of `main`.
    client: {caSecretRef: {name: main-client-ca}}
  hosts:
    pods:
      storage: {size: 8Gi}
  etcd:
    # kube-apiserver compacts only the history of its main cluster.
    autoCompaction: 5m
