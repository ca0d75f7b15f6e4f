"""Seeded bursts of overlapping faults, with a calm after every few in which the cluster must become whole."""

import os
import random
import signal
import time
from collections import Counter
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

from .checks import wait_whole
from .history import Recovery
from .namespace import condition_of
from .programs import CommandFailed, kubelab
from .specs import flags

# In the order in which a burst strikes them: each takes away something that those before it need to take aim.
WEIGHTS = {
    "edit_spec": 5,
    "start_task": 2,
    "lose_disk": 2,
    "kill_etcd": 2,
    "kill_agent": 2,
    "kill_operator": 2,
    "stop_bucket": 2,
    "fill_disk": 2,
    "partition": 3,
    "cut_power": 3,
    "stop_api_server": 1,
}
BURSTS_BEFORE_A_CALM = 4
LONGEST_CALM = 600
# What a fault meets when its target has just gone.
MISSES = (CommandFailed, LookupError, AssertionError, OSError)


class Storm:
    def __init__(self, seed, host, cluster, clients, operator, api_server, store, releases, kinds=tuple(WEIGHTS)):
        self.struck = Counter()
        self.recoveries = set()
        self._random = random.Random(seed)
        self._host, self._cluster, self._clients = host, cluster, clients
        self._operator, self._api_server, self._store = operator, api_server, store
        self._releases, self._kinds = releases, kinds
        self._lost_disks = 0

    def rage(self, faults):
        while self.struck.total() < faults:
            for _ in range(BURSTS_BEFORE_A_CALM):
                self._burst(min(self._random.randint(1, 4), faults - self.struck.total()))
            self._calm()

    def _burst(self, size):
        chosen = self._random.choices(self._kinds, [WEIGHTS[kind] for kind in self._kinds], k=size)
        with ExitStack() as self._undo:
            for kind in sorted(chosen, key=list(WEIGHTS).index):
                # Drawn first, so that a miss does not shift the rest of the seed's storm.
                dice, pause = random.Random(self._random.random()), self._random.uniform(0, 3)
                try:
                    self._look()
                    what = getattr(self, f"_{kind}")(dice)
                except MISSES as error:
                    _tell(f"{kind} misses: {str(error)[-200:]}")
                    continue
                self.struck[kind] += 1
                _tell(f"{self.struck.total()}: {kind} {what}")
                time.sleep(pause)
            # The longest outlasts Kubernetes's patience with a node.
            time.sleep(self._random.choice([0, 1, 2, 4, 6, 25]) if chosen else 0)

    def _calm(self):
        deadline = time.monotonic() + LONGEST_CALM
        while True:
            try:
                wait_whole(self._cluster, timeout=30)
                break
            except AssertionError:
                if time.monotonic() > deadline:
                    raise
            said = [condition_of(self._look(), kind) for kind in ("Progressing", "Degraded")]
            _tell(f"not whole yet: {[(each['reason'], each['message']) for each in said]}")
            # On nodes a recovery always takes a person.
            if self._host == "nodes" and said[1]["reason"] == "QuorumLost":
                with suppress(CommandFailed):
                    _tell(self._cluster.local("node1", "recover", "--yes"))
        self._lost_disks = 0
        _tell(f"whole, in epoch {self._look()['status']['epoch']}")

    def _look(self):
        self._seen = self._cluster.get()
        status = self._seen["status"]
        self._clients.further_hosts = [urlsplit(url).hostname for url in status.get("endpoints", [])]
        restoration = status.get("restoration", {})
        if restoration.get("kind") == "Recovery" and restoration["state"] in ("Switching", "Succeeded"):
            self.recoveries.add(Recovery(restoration["revision"], status["internal"]["firstRevision"]))
        return self._seen

    def _member(self, dice):
        """The leader more often than its share."""
        status = self._seen["status"]
        names = sorted(each["name"] for each in status["memberRefs"])
        return dice.choice([*names, status.get("leader") or names[0]])

    def _on_a_node(self, dice, harm, remedy):
        member = self._member(dice)
        number = self._cluster.node_of(member).removeprefix("node")
        kubelab(harm, number)
        self._undo.callback(_unless_destroyed, remedy, number)
        return f"node{number}, of {member}"

    def _edit_spec(self, dice):
        sizes = [1, 3, 3, 5] if self._host == "pods" else [1, 3, 3]
        edits = [
            {"replicas": dice.choice(sizes)},
            {"etcd": flags({"snapshot-count": str(dice.randrange(500, 5000))})},
            {"tls": {"peer": {"mode": dice.choice(["Managed", "Disabled"])}}},
            {"version": dice.choice(self._releases)},
            {"recovery": {"replaceAfter": dice.choice(["20s", "10m"])}},
        ]
        (edit,) = dice.choices(edits, [4, 3, 2, 1, 1])
        self._cluster.patch(**edit)
        return edit

    def _start_task(self, dice):
        tasks = [{"restart": {}}, {"defragment": {}}, {"snapshot": {}}, {"rotateCA": {"side": "Peer"}}]
        task = dice.choice([*tasks, {"replaceMember": {"member": self._member(dice)}}])
        self._cluster.start_task(**task)
        return task

    def _lose_disk(self, dice):
        """Two of three may go, but never the last copy: the backup may have none of this epoch yet."""
        voters = self._seen["status"]["internal"]["lastVoters"]
        assert min(len(voters), self._seen["spec"]["replicas"]) >= 3 and self._lost_disks < 2, "too few copies are left"
        members = dice.sample(voters, min(dice.choice([1, 1, 2]), 2 - self._lost_disks))
        self._lost_disks += len(members)
        for member in members:
            self._cluster.lose_disk(member)
        return members

    def _kill_etcd(self, dice):
        member = self._member(dice)
        os.kill(self._cluster.processes(member, timeout=0)[member].pid, signal.SIGKILL)
        return member

    def _kill_agent(self, dice):
        member = self._member(dice)
        self._cluster.crash(member)
        return member

    def _kill_operator(self, _):
        leader = self._operator.leader(timeout=0)
        self._operator.kill_leader(leader)
        return leader["metadata"]["name"]

    def _stop_bucket(self, _):
        assert self._store.runs(), "it is down already"
        self._store.stop()
        self._undo.callback(self._store.start)
        return ""

    def _fill_disk(self, dice):
        return self._on_a_node(dice, "fill", "free")

    def _partition(self, dice):
        return self._on_a_node(dice, "cut", "join")

    def _cut_power(self, dice):
        return self._on_a_node(dice, "stop", "start")

    def _stop_api_server(self, _):
        self._api_server.stop()
        self._undo.callback(self._api_server.start)
        return ""


def _unless_destroyed(verb, number):
    """A Machine may have been replaced meanwhile."""
    try:
        kubelab(verb, number)
    except CommandFailed:
        with suppress(CommandFailed):
            kubelab("disk", number)
            raise AssertionError(f"kubelab {verb} {number} failed") from None


def _tell(line):
    print(f"{time.strftime('%T')} {line}", flush=True)
