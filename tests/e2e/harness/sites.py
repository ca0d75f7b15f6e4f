"""Two clusters that share nothing but a bucket and a client CA."""

from .backups import keyspace
from .cluster import Cluster
from .etcd import Etcd
from .waiting import eventually


def make_site(namespace, store, prefix, authority, follows=None, **spec):
    """Applies `demo`, which backs up under that prefix, and is a standby if it follows another."""
    namespace.apply_secret("shared-ca", authority.secret_data())
    spec |= {"backup": store.backup(namespace, prefix) | spec.get("backup", {})}
    spec |= {"tls": {"client": {"caSecretRef": {"name": "shared-ca"}}}}
    if follows:
        spec["standby"] = standby_of(store, follows)
    return Cluster(namespace, "demo").apply(**spec)


def standby_of(store, prefix):
    return {"url": store.url(prefix), "secretRef": {"name": "store"}}


def either(first, second):
    """A client with the first's certificate, and the client Services of both."""
    etcd = first.etcd()
    return Etcd([*etcd.hosts, f"{second.name}-client.{second.namespace.name}.svc"], etcd.tls)


def wait_following(standby, source):
    """Waits until status says that the standby has all that the source has now."""
    __tracebackhide__ = True
    revision, _ = keyspace(source.etcd())
    standby.wait_condition("Ready", reason="Standby")
    return standby.wait(lambda status: status["standby"]["revision"] >= revision, "the standby to catch up")["standby"]


def wait_fenced(cluster, message=""):
    __tracebackhide__ = True
    cluster.wait_condition("QuorumReached", "False", "HandedOver", message)
    eventually(lambda: not cluster.etcd(*cluster.members()).serves(), "every member to stop")


def in_domain(namespace, name="demo"):
    """The lab's DNS leads these names to the Pods, as an MCS implementation or external-dns would."""
    return f"{name}-peer.{namespace.name}.svc.cluster.local"
