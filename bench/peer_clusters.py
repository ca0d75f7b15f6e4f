"""One cluster as each operator's users would ask for it. Whatever is not named here is that operator's default."""

from abc import ABC, abstractmethod

from scenarios import Json

# isort: split
from harness import Cluster, Etcd, Namespace  # type: ignore[import]
from harness.store import BUCKET, Store  # type: ignore[import]


class PeerCluster(ABC):
    title: str
    resource: str
    service: str
    operator_selector: str
    has_backup = True

    def __init__(self, namespace: Namespace, version: str) -> None:
        self.namespace, self.version = namespace, version

    @abstractmethod
    def apply(self, replicas: int, store: Store | None = None) -> None: ...

    @abstractmethod
    def change_a_flag(self) -> None: ...

    def etcd(self) -> Etcd:
        return Etcd([f"{self.service}.{self.namespace.name}.svc"])

    def _apply(self, api_version: str, kind: str, spec: Json) -> None:
        # Only Quorate's Pods pass the `restricted` level as they come.
        self.namespace.kubectl("label", "namespace", self.namespace.name, "pod-security.kubernetes.io/enforce-")
        self.namespace.apply({"apiVersion": api_version, "kind": kind, "metadata": {"name": "demo"}, "spec": spec})


class QuorateCluster(PeerCluster):
    title = "Quorate"
    resource = "etcdclusters.quorate.dev"
    service = "demo-client"
    operator_selector = "app.kubernetes.io/name=quorate,app.kubernetes.io/component=operator"

    def apply(self, replicas: int, store: Store | None = None) -> None:
        spec: Json = {"replicas": replicas, "version": self.version}
        if store:
            self.namespace.apply_secret("store", store.credentials())
            spec["backup"] = {"url": store.url(self.namespace.name), "secretRef": {"name": "store"}}
            # The program that fills it speaks no TLS.
            spec["tls"] = {"client": {"mode": "Disabled"}}
        Cluster(self.namespace, "demo").apply(**spec)
        self._has_tls = store is None

    def change_a_flag(self) -> None:
        self.namespace.patch(self.resource, "demo", {"spec": {"etcd": {"flags": {"snapshot-count": "5000"}}}})

    def etcd(self) -> Etcd:
        if not self._has_tls:
            return super().etcd()
        self.namespace.wait("secret", "demo-client-tls", lambda _: True)
        return Cluster(self.namespace, "demo").etcd(tls="demo-client-tls")


class DruidCluster(PeerCluster):
    title = "etcd-druid"
    resource = "etcds.druid.gardener.cloud"
    service = "demo-client"
    operator_selector = "app.kubernetes.io/name=etcd-druid"

    def apply(self, replicas: int, store: Store | None = None) -> None:
        # etcd is compiled into etcd-wrapper. The benchmark's client needs the gateway.
        etcd = {"image": "kubelab.local/etcd-wrapper:peer", "enableGRPCGateway": True}
        backup: Json = {"image": "kubelab.local/etcdbrctl:peer"}
        if store:
            credentials = {key: value.strip() for key, value in store.credentials().items()}
            self.namespace.apply_secret("store", credentials)
            place = {"provider": "S3", "container": BUCKET, "prefix": self.namespace.name}
            backup["store"] = place | {"secretRef": {"name": "store"}}
            # The sidecar's default. The controller of v0.37.1 crashes if it is left out.
            backup["deltaSnapshotPeriod"] = "20s"
        spec = {"replicas": replicas, "labels": {}, "etcd": etcd, "backup": backup}
        self._apply("druid.gardener.cloud/v1alpha1", "Etcd", spec)

    def change_a_flag(self) -> None:
        metadata = {"annotations": {"druid.gardener.cloud/operation": "reconcile"}}
        self.namespace.patch(self.resource, "demo", {"metadata": metadata, "spec": {"etcd": {"snapshotCount": 5000}}})


class EtcdOperatorCluster(PeerCluster):
    title = "etcd-operator"
    resource = "etcdclusters.operator.etcd.io"
    service = "demo"
    operator_selector = "control-plane=controller-manager"
    has_backup = False

    def apply(self, replicas: int, store: Store | None = None) -> None:
        # By default its members have no volumes.
        spec = {"size": replicas, "storageSpec": {"volumeSizeRequest": "1Gi"}}
        image = {"imageRegistry": "kubelab.local/etcd", "version": f"v{self.version}"}
        self._apply("operator.etcd.io/v1alpha1", "EtcdCluster", spec | image)

    def change_a_flag(self) -> None:
        self.namespace.patch(self.resource, "demo", {"spec": {"etcdOptions": ["--snapshot-count=5000"]}})


KINDS: list[type[PeerCluster]] = [QuorateCluster, DruidCluster, EtcdOperatorCluster]
