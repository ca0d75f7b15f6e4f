"""Moving from an etcd that Quorate did not make, and back."""

import pytest
import yaml
from harness import Authority, Cluster, Etcd, Writer, eventually, quorate, refusal
from harness.checks import wait_whole
from harness.sources import start_stateful_set


def migrate(namespace, *flags):
    return quorate("migrate", "--from", "statefulset/baseline", "-n", namespace.name, *flags)


def names(etcd, *flags):
    return sorted(
        member.get("name", "") for member in eventually(lambda: etcd.json("member", "list", *flags))["members"]
    )


def wait_joined(cluster):
    cluster.wait_condition("Progressing", reason="SourceNotRetired")


def test_a_stateful_set_is_migrated_under_a_writer_that_keeps_its_address(namespace):
    def as_charts_do(clients, pod):
        clients["spec"]["type"] = "NodePort"
        clients["spec"]["ports"].append({"name": "legacy", "port": 4001, "targetPort": 2379})
        pod["containers"][0]["envFrom"] = [{"configMapRef": {"name": "tuning"}}]

    def ways_in():
        spec = namespace.get("service", "baseline-client")["spec"]
        return spec["clusterIP"], [(each["port"], each["nodePort"]) for each in spec["ports"]]

    tuning = {"ETCD_MAX_TXN_OPS": "1000", "ETCD_AUTO_COMPACTION_RETENTION": "2"}
    namespace.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "tuning"}, "data": tuning})
    old = start_stateful_set(namespace, edit=as_charts_do)
    cluster = Cluster(namespace, "baseline-quorate")
    before = ways_in()
    identity = old.cluster_id()
    manifest = migrate(namespace)
    assert cluster.get() is None
    namespace.kubectl("delete", "configmap", "tuning")
    assert "the ConfigMap tuning" in refusal(migrate, namespace, "--direct", "--yes")
    assert cluster.get() is None

    with Writer(old, follows_members=False) as writer:
        namespace.apply(manifest)
        wait_joined(cluster)
        assert len(names(old)) == 5, "the source must keep a quorum of its own"
        assert "cannot be fenced" in cluster.run_task("Rejected", epoch=1, recoverQuorum={})["message"]
        cluster.run_task(retireSource={})
        namespace.kubectl("delete", "statefulset/baseline", "--cascade=foreground")
        ids = wait_whole(cluster)
        writer.wait_for_write()
    writer.verify()
    assert names(old) == sorted(ids)
    assert old.cluster_id() == identity
    assert ways_in() == before
    assert eventually(Etcd([f"baseline.{namespace.name}.svc"]).cluster_id) == identity
    for etcd in cluster.processes().values():
        assert (etcd.flags["max-txn-ops"], etcd.flags["auto-compaction-retention"]) == ("1000", "7200s")
    assert "no source" in cluster.run_task("Rejected", retireSource={})["message"]


def test_a_migration_from_a_source_with_tls_and_auth_is_reversed_midway(namespace, tmp_path):
    authority = Authority(tmp_path)
    hosts = [
        f"*.baseline.{namespace.name}.svc.cluster.local",
        f"baseline-client.{namespace.name}.svc",
        "etcd.example.test",
    ]
    namespace.apply_secret("old-tls", authority.issue("old", hosts))
    namespace.apply_secret("old-ca", authority.secret_data())
    namespace.apply_secret("old-root", {"password": "secret\n"})

    def advertise_full_names(_, pod):
        (etcd,) = pod["containers"]
        etcd["command"] = [word.replace(".svc:", ".svc.cluster.local:") for word in etcd["command"]]

    old, root = start_stateful_set(namespace, 1, "old-tls", edit=advertise_full_names), "--user=root:secret"
    old.put("before", "1")
    old.ctl("user", "add", "root:secret")
    old.ctl("auth", "enable")

    flags = []
    for flag, secret in [
        ("--tls-secret", "tls"),
        ("--auth-secret", "root"),
        ("--client-secret", "ca"),
        ("--peer-secret", "ca"),
    ]:
        assert flag in refusal(migrate, namespace, "--direct", *flags)
        flags += [flag, f"old-{secret}"]
    manifest = migrate(namespace, *flags, "--name", "demo")
    # Before the cluster exists, or its member may join first.
    namespace.apply_secret("old-root", {"password": "wrong"})
    namespace.apply(manifest)
    cluster = Cluster(namespace, "demo")
    assert cluster.get()["spec"]["tls"]["client"]["extraSANs"] == ["etcd.example.test"]
    cluster.wait_condition("Degraded", reason="SourceUnreachable", message="authentication failed")
    namespace.apply_secret("old-root", {"password": "secret"})
    wait_joined(cluster)
    assert names(old, root) == ["baseline-0", "demo-0"]
    assert [each["name"] for each in old.json("member", "list", root)["members"] if each.get("isLearner")] == ["demo-0"]
    old.ctl("put", "during", "2", root)

    assert "cost the source its quorum" in refusal(cluster.delete, "foreground")
    cluster.delete()
    assert names(old, root) == ["baseline-0"]
    assert old.ctl("get", "", "--prefix", "--print-value-only", root) == "1\n2\n"
    namespace.wait_absent("pods,persistentvolumeclaims", cluster.selector)
    assert namespace.get("service", "baseline-client")["spec"]["selector"] == {"app": "baseline"}


@pytest.mark.soak
def test_a_source_is_refused_joined_left_and_joined_again(namespace):
    old = start_stateful_set(namespace)
    spec = yaml.safe_load(migrate(namespace, "--direct"))["spec"]
    cluster = Cluster(namespace, "demo")
    cluster.apply(**spec | {"bootstrap": {"join": {"endpoints": [f"http://baseline-client.{namespace.name}.svc:1"]}}})
    cluster.wait_condition("Degraded", reason="SourceUnreachable")
    spec["bootstrap"]["join"]["endpoints"] = [f"http://{old.hosts[0]}:2379"]
    cluster.apply(**spec | {"tls": {"client": spec["tls"]["client"]}})
    cluster.wait_condition("Degraded", reason="SourceRefused", message="has no peer TLS")

    with Writer(old, follows_members=False) as writer:
        cluster.apply(**spec)
        eventually(lambda: len(names(old)) == 5, interval=0.2)
        cluster.patch(replicas=0).wait_condition("Ready", "False", "Hibernated")
        assert len(names(old)) == 3
        wait_joined(cluster.patch(replicas=3))
        cluster.delete(timeout=300)
        writer.wait_for_write()
    writer.verify()
    assert len(names(old)) == 3
