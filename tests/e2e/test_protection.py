"""What Quorate owns is guarded by the webhook, and repaired when a person changes it all the same."""

import pytest
from harness import consistently, eventually, refusal
from harness.checks import assert_left_alone, wait_whole

EDITS = {
    "service/demo-client": {"spec": {"selector": {"other": "pods"}}},
    "secret/demo-client-tls": {"stringData": {"tls.crt": "nonsense"}},
    "pdb/demo": {"spec": {"minAvailable": 9}},
    "pvc/demo-0": {"spec": {"resources": {"requests": {"storage": "99Gi"}}}},
    "etcdmember/demo-0": {"spec": {"peerPort": 9}},
}
UNLABEL = {"metadata": {"labels": {"app.kubernetes.io/managed-by": None}}}
WAY_FORWARD = "quorate.dev/unprotected"


def test_the_webhook_refuses_changes_and_says_how_to_proceed(cluster, namespace):
    wait_whole(cluster.apply(replicas=1))
    with cluster.writing():
        for target, edit in EDITS.items():
            assert WAY_FORWARD in refusal(namespace.kubectl, "delete", target, "--wait=false")
            assert WAY_FORWARD in refusal(namespace.patch, *target.split("/"), edit)
            assert WAY_FORWARD in refusal(namespace.patch, *target.split("/"), UNLABEL)

    cluster.unprotect()

    def admits_every_edit():
        return all(namespace.patch(*target.split("/"), edit, "--dry-run=server") for target, edit in EDITS.items())

    eventually(admits_every_edit, timeout=30)


def test_deleted_and_edited_objects_are_repaired_without_a_restart(cluster, namespace):
    def specs():
        services = {name: each["spec"] for name, each in cluster.owned("services").items()}
        summary = {name: (spec["selector"], spec["ports"]) for name, spec in services.items()}
        return summary, cluster.owned("pdb")["demo"]["spec"], set(cluster.owned("secrets"))

    ids = wait_whole(cluster.apply())
    cluster.unprotect()
    before, processes = specs(), cluster.processes()
    with cluster.writing():
        for target in ("service/demo-client", "secret/demo-client-tls", "pdb/demo"):
            namespace.patch(*target.split("/"), EDITS[target])
        namespace.patch("service", "demo-peer", UNLABEL)
        eventually(lambda: specs() == before and cluster.etcd().serves(), "the edits to be undone", timeout=60)

        doomed = ["service/demo-client", "service/demo-peer", "secret/demo-client-tls", "secret/demo-1", "pdb/demo"]
        namespace.kubectl("delete", *doomed, "--wait=false")
        eventually(lambda: specs() == before and cluster.etcd().serves(), "the objects to return", timeout=60)
        assert_left_alone(cluster, processes)

        namespace.kubectl("delete", "pod", "demo-1")
        assert wait_whole(cluster) == ids


def test_a_deleted_ca_is_replaced_only_on_request(cluster, namespace):
    ids = wait_whole(cluster.apply(replicas=1))
    cluster.unprotect()
    saved = namespace.get("secret", "demo-client-ca")
    saved["metadata"] = {key: saved["metadata"].get(key, {}) for key in ("name", "labels", "annotations")}
    with cluster.writing():
        namespace.kubectl("delete", "secret", "demo-client-ca")
        cluster.wait_condition("Degraded", message="demo-client-ca")
        consistently(lambda: namespace.get("secret", "demo-client-ca") is None, duration=5)
        namespace.apply(saved)
        cluster.wait_condition("Degraded", "False")

        namespace.kubectl("delete", "secret", "demo-peer-ca")
        cluster.wait_condition("Degraded", message="demo-peer-ca")
        cluster.run_task(rotateCA={"side": "Peer"})
        cluster.wait_condition("Degraded", "False")
        assert wait_whole(cluster) == ids
    assert "demo-peer-ca" in cluster.owned("secrets")


@pytest.mark.exclusive
def test_with_the_operator_down_a_drain_and_deletions_go_through(cluster, namespace, operator, nodes):
    wait_whole(cluster.apply(replicas=1))
    operator.stop()
    with cluster.writing():
        assert "failed calling webhook" in refusal(namespace.kubectl, "delete", "pvc/demo-0", "--dry-run=server")

    nodes.drain(cluster.node_of("demo-0"), f"--pod-selector={cluster.selector}")
    assert cluster.pods() == {}

    # The finalizer waits for the operator. Removing it is the way out.
    namespace.kubectl("delete", "etcdcluster", "demo", "--wait=false")
    namespace.patch("etcdcluster", "demo", {"metadata": {"finalizers": None}})
    namespace.wait_absent("services,pdb,etcdmembers")
    assert set(cluster.claims()) == {"demo-0"}
    namespace.delete()


@pytest.mark.soak
@pytest.mark.exclusive
def test_the_webhook_makes_a_new_certificate_when_its_own_is_gone(cluster, namespace, operator):
    cluster.apply(replicas=1).wait_ready()
    before = operator.namespace.secret("quorate-webhook")
    operator.stop()
    operator.namespace.kubectl("delete", "secret", "quorate-webhook")
    operator.start()
    eventually(lambda: WAY_FORWARD in refusal(namespace.kubectl, "delete", "pdb/demo", "--dry-run=server"))
    assert operator.namespace.secret("quorate-webhook") != before
