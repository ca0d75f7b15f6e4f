"""Installations that share a fleet."""

import pytest
from harness import consistently
from harness.audit import AuditLog
from harness.checks import wait_whole
from harness.programs import ROOT, helm
from harness.specs import flags

LABEL = "quorate.dev/shard"


@pytest.fixture
def blue(make_namespace):
    """The account of a second installation, which serves the shard `blue`."""
    home = make_namespace().name
    values = helm("get", "values", "quorate", "-n", "quorate-system", "-o", "yaml")
    settings = "--set=shard=blue,replicas=1,druid.enabled=false,hosts.nodes.enabled=false"
    helm("install", "quorate", ROOT / "deploy/chart", "-n", home, "--wait", "-f-", settings, stdin=values)
    yield f"system:serviceaccount:{home}:quorate"
    helm("uninstall", "quorate", "-n", home, "--wait")


@pytest.mark.soak
@pytest.mark.exclusive
def test_a_cluster_moves_between_shards_amid_a_roll(blue, cluster, operator):
    name = cluster.namespace.name
    of_blue = AuditLog(blue, name)
    ids = wait_whole(cluster.apply())
    assert not of_blue.writes()
    with cluster.writing():
        cluster.patch(etcd=flags({"snapshot-count": "5000"})).wait_condition("Progressing")
        cluster.namespace.kubectl("label", "etcdcluster", "demo", f"{LABEL}=blue")
        cluster.wait_condition("Progressing", reason="ChangingShard")
        consistently(lambda: cluster.condition("Progressing")["reason"] == "ChangingShard")
        of_first = operator.audit(cluster.namespace)
        assert wait_whole(cluster) == ids
        # It passes the first installation's webhook too.
        cluster.run_task(replaceMember={"member": cluster.followers()[0]})
    assert {etcd.flags["snapshot-count"] for etcd in cluster.processes().values()} == {"5000"}
    assert not of_first.writes()

    cluster.namespace.kubectl("label", "etcdcluster", "demo", f"{LABEL}-")
    cluster.wait_condition("Progressing", reason="ChangingShard")
    of_blue = AuditLog(blue, name)
    cluster.run_task(restart={})
    assert not of_blue.writes()
