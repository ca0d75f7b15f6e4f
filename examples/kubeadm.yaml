# Adopts a kubeadm cluster's stacked etcd. docs/nodes.md says how to make the Secret.
apiVersion: quorate.dev/v1
kind: EtcdCluster
metadata:
  name: main
  namespace: quorate-system
spec:
  hosts:
    nodes: {}
  tls:
    client: {caSecretRef: {name: kubeadm-etcd-ca}}
    peer: {caSecretRef: {name: kubeadm-etcd-ca}}
  etcd:
    # Those that kubeadm gives etcd, in the spelling of any release. Status names any others that yours has.
    flags:
      snapshot-count: "10000"
      experimental-initial-corrupt-check: "true"
      watch-progress-notify-interval: 5s
