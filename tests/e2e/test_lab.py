"""The lab and the harness themselves, against etcd with no operator."""

import pytest
from harness import ROOT, AuditLog, Etcd, Writer, eventually, kubelab, refusal


def start_baseline(namespace):
    namespace.apply((ROOT / "tests/lab/baseline-etcd.yaml").read_text())
    namespace.wait("statefulset", "baseline", lambda current: current["status"]["readyReplicas"] == 3)
    etcd = Etcd([f"baseline-client.{namespace.name}.svc"])
    eventually(lambda: etcd.put("hello", "lab"))
    return etcd


def test_components_act_under_their_own_names_and_volumes_grow_and_go(namespace):
    audit = AuditLog(namespace=namespace.name)
    start_baseline(namespace)
    directory = namespace.volume("data-baseline-0")
    assert (directory / "etcd/member/snap/db").exists()

    namespace.patch("pvc", "data-baseline-0", {"spec": {"resources": {"requests": {"storage": "2Gi"}}}})
    namespace.wait("pvc", "data-baseline-0", lambda claim: claim["status"]["capacity"]["storage"] == "2Gi")
    node = namespace.get("pod", "baseline-0")["spec"]["nodeName"]
    namespace.kubectl("delete", "statefulset/baseline", "pvc/data-baseline-0", "--wait=false")
    eventually(lambda: not directory.exists(), "the volume's deletion")

    assert {(write.user, write.resource) for write in audit.writes()} >= {
        ("system:serviceaccount:kube-system:statefulset-controller", "pods"),
        ("system:serviceaccount:kubelab-storage:provisioner", "persistentvolumeclaims/status"),
        ("system:kube-scheduler", "pods/binding"),
        (f"system:node:{node}", "pods/status"),
    }


def test_the_writer_catches_a_planted_loss(namespace):
    etcd = start_baseline(namespace)
    with Writer(etcd) as writer:
        writer.wait_for_write()
    writer.verify()

    deleted, altered = list(writer.acknowledged)[:2]
    etcd.ctl("del", deleted)
    etcd.put(altered, "something else")
    assert writer.lost() == [deleted, altered]
    with pytest.raises(AssertionError, match="acknowledged writes are lost"):
        writer.verify()


def test_namespaces_refuse_pods_that_are_not_restricted(namespace):
    eventually(lambda: namespace.get("serviceaccount", "default"))
    assert "violates PodSecurity" in refusal(namespace.kubectl, "run", "lax", "--image=kubelab.local/pause:1")


def test_the_lab_names_an_unknown_node():
    assert "there is no node '9'" in refusal(kubelab, "cut", 9)


@pytest.mark.soak
@pytest.mark.exclusive
def test_services_outlive_a_node_that_is_cut_off(namespace, nodes):
    etcd = start_baseline(namespace)
    assert sorted(pod["spec"]["nodeName"] for pod in namespace.list("pods")) == nodes.names
    with Writer(etcd) as writer:
        nodes.cut("node1")
        nodes.wait_ready("node1", ready=False)
        writer.wait_for_write()
        # Each call is a new connection, which any of the Service's endpoints may get.
        eventually(lambda: all(etcd.get("hello") == "lab" for _ in range(10)), timeout=30)
    writer.verify()
