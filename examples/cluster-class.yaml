# A ClusterClass whose control plane runs on Quorate's etcd. Add the patch to your own.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: external-etcd}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevClusterTemplate, name: prod}
  controlPlane:
    # Its etcd.external has a placeholder endpoint, as in docs/machines.md.
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: prod}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevMachineTemplate, name: first}
  patches:
    - name: etcdEndpoints
      definitions:
        - selector:
            apiVersion: controlplane.cluster.x-k8s.io/v1beta2
            kind: KubeadmControlPlaneTemplate
            matchResources: {controlPlane: true}
          jsonPatches:
            - op: replace
              path: /spec/template/spec/kubeadmConfigSpec/clusterConfiguration/etcd/external/endpoints
              valueFrom:
                template: >-
                  {{ dig "metadata" "annotations" "quorate.dev/etcd-endpoints" "[https://placeholder:2379]" .builtin.cluster }}
