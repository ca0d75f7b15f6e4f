# On one node's disk, and unreachable while that node is.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: standard, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: kubelab.local/volumes
reclaimPolicy: Delete
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
---
# As standard, but its volumes cannot grow.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fixed}
provisioner: kubelab.local/volumes
reclaimPolicy: Delete
volumeBindingMode: WaitForFirstConsumer
---
# Can be mounted on any node.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: network}
provisioner: kubelab.local/volumes
reclaimPolicy: Delete
allowVolumeExpansion: true
---
# Outside kube-system, as many provisioners are, so that webhooks do not exempt it by accident.
apiVersion: v1
kind: Namespace
metadata: {name: kubelab-storage}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: provisioner, namespace: kubelab-storage}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: kubelab-provisioner}
rules:
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [watch]}
  - {apiGroups: [""], resources: [persistentvolumeclaims/status], verbs: [patch]}
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [watch, create, patch, delete]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kubelab-provisioner}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kubelab-provisioner}
subjects: [{kind: ServiceAccount, name: provisioner, namespace: kubelab-storage}]
