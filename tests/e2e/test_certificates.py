"""Renewal, rotation and expiry."""

import pytest
from harness import Authority, eventually
from harness.certificates import has_expired, is_trusted, issuer_of, served_certificate
from harness.checks import assert_left_alone, keeping_quorum, uids, wait_whole
from harness.etcd import CLIENT_PORT, PEER_PORT
from harness.hosts import on_every_host
from harness.specs import provided

# The writer's own certificate would run out with the others.
ANONYMOUS = {"clientAuth": "None"}


def leaves(cluster, members, ports=(CLIENT_PORT, PEER_PORT)):
    return {served_certificate(cluster.host_of(member), port) for member in members for port in ports}


def trust_only(namespace):
    return {"ca.crt": namespace.secret("demo-client-tls")["ca.crt"]}


def test_leaves_renew_without_a_restart_even_while_paused_and_a_cluster_wakes_after_all_have_expired(
    cluster, namespace
):
    ids = wait_whole(cluster.apply(tls={"client": ANONYMOUS, "leafLifetime": "40s"}))
    trust, processes = trust_only(namespace), cluster.processes()

    def every_leaf():
        return leaves(cluster, ids) | {namespace.secret("demo-client-tls")["tls.crt"]}

    with cluster.writing(tls=trust):
        cluster.pause()
        first = every_leaf()
        eventually(lambda: first.isdisjoint(every_leaf()), "every leaf to be renewed", interval=2)
        assert cluster.processes() == processes

        last = leaves(cluster, ids)
        cluster.patch(paused=False, replicas=0).wait_condition("Ready", "False", "Hibernated")
        eventually(lambda: all(map(has_expired, last)), "every leaf to expire", interval=3)
        assert wait_whole(cluster.patch(replicas=3)) == ids


@pytest.mark.exclusive
@pytest.mark.soak
def test_members_whose_leaves_expired_while_the_operator_was_down_come_back(cluster, namespace, operator):
    ids = wait_whole(cluster.apply(tls={"client": ANONYMOUS, "leafLifetime": "40s"}))
    trust = trust_only(namespace)
    with cluster.writing(tls=trust):
        operator.stop()
        eventually(lambda: all(map(has_expired, leaves(cluster, ids))), "every leaf to expire", interval=3)
        # Open connections outlive their certificates.
        for member in ids:
            cluster.crash(member)
        assert not cluster.etcd(tls=trust).serves()
        operator.scale(2)
        eventually(cluster.etcd(tls=trust).serves, "new leaves")
        assert wait_whole(cluster) == ids


def test_a_renewed_provided_certificate_is_served_without_a_restart(cluster, namespace, tmp_path):
    authority = Authority(tmp_path)
    namespace.apply_secret("own", authority.issue_for(cluster))
    ids = wait_whole(cluster.apply(replicas=1, tls={"client": provided("own"), "peer": provided("own")}))
    processes, renewed = cluster.processes(), authority.issue_for(cluster)
    with cluster.writing():
        namespace.apply_secret("own", renewed)
        eventually(lambda: leaves(cluster, ids) == {renewed["tls.crt"]}, "the new certificate", interval=2)
        assert_left_alone(cluster, processes)


@pytest.mark.parametrize("side", [None, pytest.param("Client", marks=pytest.mark.soak)], ids=["both", "client"])
@on_every_host
def test_cas_rotate_with_quorum_and_old_clients_work_until_told(cluster, namespace, side):
    def issuers(port):
        return set(map(issuer_of, leaves(cluster, ids, [port])))

    ids = wait_whole(cluster.apply())
    old, pods, peer_issuers = namespace.secret("demo-client-tls"), uids(cluster.pods()), issuers(PEER_PORT)
    with cluster.writing(tls=old) as old_writer, keeping_quorum(cluster):
        cluster.run_task(rotateCA={"side": side} if side else {}, timeout=300)
        assert wait_whole(cluster) == ids
        assert all(cluster.etcd(member, tls=old).serves() for member in ids)
    assert issuers(PEER_PORT).isdisjoint(peer_issuers) == (side is None)

    with cluster.writing(), keeping_quorum(cluster):
        cluster.run_task(finishClientTLS={})
        assert wait_whole(cluster) == ids
    assert not any(is_trusted(leaf, old["ca.crt"]) for leaf in leaves(cluster, ids, [CLIENT_PORT]))
    assert not cluster.etcd(*ids, tls=old | trust_only(namespace)).serves()
    assert uids(cluster.pods()) == pods
    old_writer.verify(cluster.etcd())
