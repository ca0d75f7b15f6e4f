"""The operator killed at each of its writes, beside a twin that is left alone."""

import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import Cluster
from harness.backups import keyspace, lose_disks, wait_backed_up, wait_stored
from harness.checks import claims_set_aside, peer_schemes
from harness.doomed_operator import DoomedOperator
from harness.operator import NAMESPACE
from harness.specs import DISABLED, MANAGED, flags

pytestmark = [pytest.mark.exclusive, pytest.mark.soak]

PATIENCE = 900


def by_age(cluster):
    return sorted(cluster.members(), key=lambda name: int(name.rsplit("-")[-1]))


def wait_for_epoch(cluster, epoch):
    cluster.wait(lambda status: status["epoch"] == epoch, f"epoch {epoch}", PATIENCE)


def restore(cluster):
    etcd = cluster.etcd()
    revision, _ = wait_stored(cluster, etcd)
    etcd.put("undone", "by the restore")
    cluster.run_task(timeout=PATIENCE, epoch=1, restore={"toRevision": revision})


def recover(cluster):
    # The oldest is the last epoch's seed, and so the same in both twins whichever member that was.
    lose_disks(cluster, by_age(cluster)[1:])
    wait_for_epoch(cluster, 3)


def operations(cluster, store):
    backup = store.backup(cluster.namespace, prefix=cluster.namespace.name)
    return {
        "create": lambda: cluster.apply(replicas=3, tls={"peer": DISABLED}, backup=backup),
        "peer TLS": lambda: cluster.patch(tls={"peer": MANAGED}),
        "roll": lambda: cluster.patch(etcd=flags({"snapshot-count": "5000"})),
        "replace": lambda: cluster.run_task(timeout=PATIENCE, replaceMember={"member": by_age(cluster)[1]}),
        "scale down": lambda: cluster.patch(replicas=1),
        "scale up": lambda: cluster.patch(replicas=3),
        "restore": lambda: restore(cluster),
        "recover": lambda: recover(cluster),
    }


def state_of(cluster):
    """All but members' numbers. Elections decide who stays, and a death amid creations side by side may skip one."""
    status, members = cluster.status(), cluster.members().values()
    kinds = "etcdmembers,pods,persistentvolumeclaims,secrets,services,poddisruptionbudgets"
    return {
        "objects": Counter(each["kind"] for each in cluster.namespace.list(kinds, cluster.selector)),
        "set aside": len(claims_set_aside(cluster)),
        "ledger": [(status | status["internal"]).get(field) for field in ("epoch", "version", "voters", "disrupting")],
        "conditions": {each["type"]: (each["status"], each["reason"]) for each in status["conditions"]},
        "settings": [(each["spec"]["settings"], each["spec"].get("peerTLS")) for each in members],
        "peer schemes": peer_schemes(cluster),
        "keys": [(pair["key"], pair["value"], pair["version"]) for pair in keyspace(cluster.etcd())[1]],
    }


def live_through(cluster, store, operator):
    """Returns the state after each operation, and how often the operator died in it."""
    states, deaths, starts = {}, {}, {}
    for name, operation in operations(cluster, store).items():
        died_before, starts_before = len(operator.deaths), starts
        operation()
        cluster.wait_ready(PATIENCE).wait_condition("Progressing", "False", "Idle", timeout=PATIENCE)
        wait_backed_up(cluster)
        cluster.etcd().put(name, "done")
        starts = cluster.starts()
        restarts = sorted(count - starts_before.get(member, 0) for member, count in starts.items())
        states[name] = state_of(cluster) | {"restarts": restarts}
        deaths[name] = len(operator.deaths) - died_before
        print(f"{cluster.namespace.name}: {name}, {deaths[name]} deaths", flush=True)
    return states, deaths


def test_an_operator_that_dies_at_each_write_ends_where_an_undisturbed_one_does(
    make_namespace, operator, store, tmp_path
):
    operator.upgrade(f"watchNamespaces={{{NAMESPACE}}}")

    def run(stride, namespace):
        with DoomedOperator(namespace, tmp_path / f"stride-{stride}", stride) as doomed:
            try:
                return live_through(Cluster(namespace, "demo"), store, doomed)
            except Exception:
                # The others go on for minutes.
                traceback.print_exc()
                raise
            finally:
                namespace.kubectl("delete", "etcdclusters", "--all", timeout=PATIENCE)

    # At a stride of 3 it also dies with something in memory, and in the midst of writes that go side by side.
    strides = [0, 1, 3]
    with ThreadPoolExecutor(len(strides)) as pool:
        (undisturbed, _), *harried = pool.map(run, strides, [make_namespace() for _ in strides])
    for states, deaths in harried:
        assert min(deaths.values()) > 0
        assert states == undisturbed
