"""What kstatus, and so Flux and Helm, make of each kind; and the Go module, through controller-runtime."""

import json

from harness import Cluster, eventually
from harness.cluster import API_VERSION
from harness.programs import clients
from harness.specs import flags


def kstatus(found):
    return clients("kstatus", stdin=json.dumps(found)).strip()


def wait_judged(namespace, kind, name, verdict):
    def is_judged_so():
        said = kstatus(namespace.get(kind, name))
        assert said.startswith(verdict), said
        return said

    return eventually(is_judged_so, f"{kind}/{name} to be {verdict}")


def test_nothing_is_healthy_before_the_operator_has_seen_it_and_what_needs_a_person_fails(cluster, namespace):
    def create(kind, name, **spec):
        manifest = {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}
        return kstatus(json.loads(namespace.apply(manifest, "-o", "json")))

    assert create("EtcdCluster", "demo", replicas=1).startswith("InProgress")
    assert create("EtcdUser", "shop", cluster="demo").startswith("InProgress")
    assert create("EtcdTask", "good", cluster="demo", defragment={}).startswith("InProgress")
    create("EtcdTask", "bad", cluster="demo", restart={"member": "demo-9"})
    wait_judged(namespace, "etcdcluster", "demo", "Current")
    wait_judged(namespace, "etcdtask", "good", "Current")
    assert "no member demo-9" in wait_judged(namespace, "etcdtask", "bad", "Failed")
    assert "spec.auth.enabled" in wait_judged(namespace, "etcduser", "shop", "Failed")

    cluster.patch(etcd=flags({"no-such-flag": 1}))
    assert "no-such-flag" in wait_judged(namespace, "etcdcluster", "demo", "Failed")
    cluster.patch(etcd=None, auth={"enabled": True})
    wait_judged(namespace, "etcdcluster", "demo", "Current")
    wait_judged(namespace, "etcduser", "shop", "Current")


def test_a_controller_runtime_client_creates_a_cluster_with_the_api_module(namespace):
    assert clients("create", namespace.name) == "demo-0 Leader\n"
    (etcd,) = Cluster(namespace, "demo").processes().values()
    assert (etcd.flags["max-txn-ops"], etcd.flags["quota-backend-bytes"]) == ("1000", str(1 << 30))
