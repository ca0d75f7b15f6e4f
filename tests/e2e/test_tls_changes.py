"""Switching TLS on and off in a live cluster."""

import pytest
from harness import Authority
from harness.certificates import is_trusted, served_certificate
from harness.checks import keeping_quorum, peer_schemes, uids, wait_restarted_once, wait_whole
from harness.etcd import PEER_PORT
from harness.specs import DISABLED, MANAGED, provided


def test_one_edit_takes_a_plain_lone_member_to_three_with_peer_tls_in_one_restart(cluster):
    first = wait_whole(cluster.apply(replicas=1, tls={"client": DISABLED, "peer": DISABLED}))
    starts, pods = cluster.starts(), uids(cluster.pods())
    with cluster.writing():
        assert wait_whole(cluster.patch(replicas=3, tls={"peer": MANAGED})).items() > first.items()
    assert peer_schemes(cluster) == {"https"}
    assert uids(cluster.pods()).items() > pods.items()
    wait_restarted_once(cluster, starts)


def test_three_members_move_to_peer_tls_and_back_with_quorum(cluster):
    ids = wait_whole(cluster.apply(tls={"peer": DISABLED}))
    pods = uids(cluster.pods())
    with cluster.writing(), keeping_quorum(cluster):
        for mode, scheme in ((MANAGED, "https"), (DISABLED, "http")):
            assert wait_whole(cluster.patch(tls={"peer": mode})) == ids
            assert peer_schemes(cluster) == {scheme}
    assert uids(cluster.pods()) == pods


@pytest.mark.parametrize("direction", ["on", pytest.param("off", marks=pytest.mark.soak)])
def test_both_client_schemes_are_served_until_the_switch_is_finished(cluster, namespace, direction):
    before, after = (DISABLED, MANAGED) if direction == "on" else (MANAGED, DISABLED)
    ids = wait_whole(cluster.apply(tls={"client": before}))
    old = namespace.secret("demo-client-tls") or False

    with cluster.writing(tls=old) as old_writer, keeping_quorum(cluster):
        assert wait_whole(cluster.patch(tls={"client": after})) == ids
        assert all(cluster.etcd(member, tls=old).serves() for member in ids)

    with cluster.writing(), keeping_quorum(cluster):
        cluster.run_task(finishClientTLS={})
        assert wait_whole(cluster) == ids
    assert not cluster.etcd(*ids, tls=old).serves()
    assert cluster.status()["serviceURL"].startswith("https:" if direction == "on" else "http:")
    old_writer.verify(cluster.etcd())


@pytest.mark.soak
def test_peers_move_from_managed_to_provided_certificates_with_quorum(cluster, namespace, tmp_path):
    authority = Authority(tmp_path)
    namespace.apply_secret("peers", authority.issue_for(cluster))
    ids = wait_whole(cluster.apply())
    with cluster.writing(), keeping_quorum(cluster):
        assert wait_whole(cluster.patch(tls={"peer": provided("peers")})) == ids
    assert all(is_trusted(served_certificate(cluster.host_of(name), PEER_PORT), authority.certificate) for name in ids)
