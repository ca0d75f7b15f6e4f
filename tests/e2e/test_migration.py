"""Moving from an etcd that Quorate did not make, and back."""

import pytest
import yaml
from harness import Authority, Cluster, Writer, eventually, quorate, refusal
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
    old = start_stateful_set(namespace)
    cluster = Cluster(namespace, "baseline-quorate")
    address = namespace.get("service", "baseline-client")["spec"]["clusterIP"]
    identity = old.cluster_id()
    manifest = migrate(namespace)
    assert cluster.get() is None
    assert yaml.safe_load(manifest)["spec"]["clientService"] == {"aliases": ["baseline-client"]}

    with Writer(old, follows_members=False) as writer:
        namespace.apply(manifest)
        wait_joined(cluster)
        assert len(names(old)) == 5, "the source must keep a quorum of its own"
        assert "cannot be fenced" in cluster.run_task("Rejected", epoch=1, recoverQuorum={})["message"]
        cluster.run_task(retireSource={})
        namespace.kubectl("delete", "statefulset/baseline", "service/baseline", "--cascade=foreground")
        ids = wait_whole(cluster)
        writer.wait_for_write()
    writer.verify()
    assert names(old) == sorted(ids)
    assert old.cluster_id() == identity
    assert namespace.get("service", "baseline-client")["spec"]["clusterIP"] == address
    assert "no source" in cluster.run_task("Rejected", retireSource={})["message"]


def test_a_migration_from_a_source_with_tls_and_auth_is_reversed_midway(namespace, tmp_path):
    authority = Authority(tmp_path)
    hosts = [f"*.baseline.{namespace.name}.svc", f"baseline-client.{namespace.name}.svc"]
    namespace.apply_secret("old-tls", authority.issue("old", hosts))
    namespace.apply_secret("old-ca", authority.secret_data())
    namespace.apply_secret("old-root", {"password": "secret\n"})
    old, root = start_stateful_set(namespace, 1, "old-tls"), "--user=root:secret"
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
    migrate(namespace, *flags, "--name", "demo", "--yes")
    cluster = Cluster(namespace, "demo")
    namespace.apply_secret("old-root", {"password": "wrong"})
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
