"""What filled it, what changed, and giving just that back."""

import json
import os
import pty
import re
import shlex
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

from harness import ROOT, eventually, quorate, refusal
from harness.backups import command, keyspace, wait_backed_up, wait_epoch, wait_stored
from harness.hosts import on_nodes_and_machines
from harness.second_api_server import SecondApiServer


def attempt(cluster, *words):
    """The whole outcome of a command that may fail."""
    words = [ROOT / "build/quorate", *map(str, words), "-n", cluster.namespace.name]
    return subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300)


def answer(cluster, *words):
    return json.loads(command(cluster, *words, "-o", "json"))


def first_finding(cluster):
    examined = attempt(cluster, "doctor", "demo", "-o", "json")
    findings = json.loads(examined.stdout)["findings"]
    assert examined.returncode == (1 if findings else 0)
    return findings[0] if findings else {}


def at_the_prompt(cluster, words, meanwhile):
    """Runs the command on a terminal, and says yes once meanwhile() has returned. Returns all that it has shown."""
    ours, theirs = pty.openpty()
    words = [ROOT / "build/quorate", *map(str, words), "-n", cluster.namespace.name]
    with subprocess.Popen(words, stdin=theirs, stdout=theirs, stderr=theirs) as process, open(ours, "rb", 0) as screen:
        os.close(theirs)
        shown = b""
        while b"[y/N]" not in shown:
            shown += screen.read(4096)
        meanwhile()
        os.write(ours, b"y\n")
        assert process.wait(120) == 0
        return (shown + screen.read(65536)).decode()


@contextmanager
def stopped_most_of_the_time(process):
    done = Event()

    def stutter():
        while not done.wait(0.1):
            os.kill(process, signal.SIGSTOP)
            time.sleep(0.8)
            os.kill(process, signal.SIGCONT)

    with ThreadPoolExecutor() as pool:
        stuttering = pool.submit(stutter)
        try:
            yield
        finally:
            done.set()
        stuttering.result()


def test_a_tenant_gets_back_what_it_lost_and_keeps_what_it_has_made_since(cluster, namespace, store, tmp_path):
    wait_backed_up(cluster.apply(replicas=1, backup=store.backup(namespace)))
    etcd = cluster.etcd()
    with SecondApiServer(etcd, tmp_path) as server:

        def tenant(*words):
            return server.kubectl("-n", "default", *words)

        def make(name, value):
            tenant("create", "configmap", name, f"--from-literal=value={value}")
            tenant("create", "secret", "generic", name, f"--from-literal=value={value}")

        def contents():
            objects = json.loads(tenant("get", "configmaps,secrets", "-o", "json"))["items"]
            return {(each["kind"], each["metadata"]["name"]): each for each in objects}

        for name in ("lost", "remade"):
            make(name, "hunter2")
        before, (revision, _) = contents(), keyspace(etcd, "none")
        tenant("delete", "configmaps,secrets", "--all")
        for name in ("remade", "new"):
            make(name, "later")
        after = contents()
        key = "/registry/secrets/default/lost"
        eventually(lambda: "delete" in attempt(cluster, "history", "demo", key).stdout, "the upload")

        shown = command(cluster, "get", "demo", key, "--at-revision", revision)
        assert "kind: Secret\nmetadata:\n  name: lost\n  namespace: default\n" in shown
        assert "hunter2" in command(cluster, "get", "demo", key, "--at-revision", revision, "--raw", "--show-secrets")
        assert f"deleted  {key}\n" in command(cluster, "diff", "demo", "--from-revision", revision)
        assert "/registry/clusterroles/" not in command(cluster, "diff", "demo", "--from-revision", revision)
        advice = attempt(cluster, "backups", "log", "demo", "--deletes", "--prefix", "/registry/secrets/").stderr
        suggested = shlex.split(advice.splitlines()[-1])
        assert {"--only-deleted", key} <= set(suggested)

        prefixes = [f"--prefix=/registry/{kind}/default/" for kind in ("configmaps", "secrets")]
        restore = ["restore", "demo", "--to-revision", revision, *prefixes]
        listed = re.findall(r"^(\w+) +/registry/secrets/default/(\w+)$", command(cluster, *restore, "--dry-run"), re.M)
        assert listed == [("put", "lost"), ("overwrite", "remade"), ("delete", "new")]
        mistyped = attempt(cluster, *restore, "--prefix=/registry/secret/default/", "--yes")
        assert mistyped.returncode == 4 and "the nearest is /registry/secrets/default/" in mistyped.stderr
        assert contents() == after

        command(cluster, *restore, "--only-deleted", "--yes")
        now = contents()
        for kind in ("ConfigMap", "Secret"):
            back, then = now.pop((kind, "lost")), before[kind, "lost"]
            assert (back["data"], back["metadata"]["uid"]) == (then["data"], then["metadata"]["uid"])
        assert now == after
    assert "default/lost" not in command(cluster, "report", "demo")


def test_a_store_on_a_volume_is_read_through_the_cluster_in_every_epoch(cluster, namespace):
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    namespace.apply({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "nfs"}, "spec": claim})
    wait_backed_up(cluster.apply(replicas=1, backup={"url": "pvc://nfs/own", "deltaPeriod": "1s"}))
    etcd = cluster.etcd()
    for key in ("a", "b", "c"):
        etcd.put(f"/app/{key}", "first")
    revision, _ = keyspace(etcd)
    for key in ("a", "b", "c"):
        etcd.put(f"/app/{key}", "second")
    eventually(lambda: attempt(cluster, "get", "demo", "/app/c", "--raw").stdout == "second", "the upload")

    words = ["restore", "demo", "--key=/app/a", "--key=/app/b", "--to-revision", revision]
    shown = at_the_prompt(cluster, words, lambda: etcd.put("/app/b", "third"))
    assert re.search(r"overwrite +/app/a\s+overwrite +/app/b.*\[y/N].*left +/app/b", shown, re.S)
    assert [etcd.get(f"/app/{key}") for key in "abc"] == ["first", "third", "second"]

    whole = ["restore", "demo", "--to-revision", revision]
    eventually(lambda: answer(cluster, *whole, "--dry-run")["laterWrites"] == 5, "all five writes to be counted")
    fulls = cluster.status()["backup"]["lastFull"]
    for flag in ("--yes", "--dry-run"):
        assert attempt(cluster, "restore", "demo", "--to-revision", 999, flag).returncode == 4
    assert cluster.status()["backup"]["lastFull"] == fulls

    command(cluster, *whole, "--yes")
    wait_epoch(cluster, 2)
    etcd.put("/app/c", "fourth")
    eventually(lambda: len(answer(cluster, "history", "demo", "/app/c")) == 3, "the change in the new epoch")
    assert [each["epoch"] for each in answer(cluster, "history", "demo", "/app/c")] == [1, 1, 2]
    assert [each["epoch"] for each in answer(cluster, "backups", "log", "demo", "--prefix=/app/c")] == [1, 1, 2]
    assert command(cluster, "get", "demo", "/app/c", "--epoch=1", "--raw") == "second"
    assert [each["key"] for each in answer(cluster, "diff", "demo", "--from-revision", revision)] == ["/app/c"]
    assert "Epoch 1 can still be restored from revision" in command(cluster, "status", "demo")


def test_a_cluster_with_no_backup_is_read_from_a_follower_by_those_who_may_read_its_secrets(
    cluster, namespace, tmp_path
):
    cluster.apply(auth={"enabled": True}).wait_ready()
    quorate("etcdctl", "demo", "-n", namespace.name, "--", "put", "/app/key", '{"a": 1}')
    eventually(lambda: "a: 1" in attempt(cluster, "get", "demo", "/app/key").stdout, "the follower to have it")
    assert re.search(r"a snapshot of (demo-\d)", command(cluster, "top", "demo"))[1] in cluster.followers()

    namespace.kubectl("create", "serviceaccount", "viewer")
    namespace.kubectl(
        "create", "rolebinding", "viewer", "--clusterrole=view", f"--serviceaccount={namespace.name}:viewer"
    )
    config = json.loads(namespace.kubectl("config", "view", "--raw", "--flatten", "-o", "json"))
    config["users"][0]["user"] = {"token": namespace.kubectl("create", "token", "viewer").strip()}
    (tmp_path / "viewer").write_text(json.dumps(config))
    told = refusal(command, cluster, "get", "demo", "/app/key", "--kubeconfig", tmp_path / "viewer")
    assert "the right to get Secrets" in told


def test_doctor_names_a_slowed_member_first_and_then_a_noisy_prefix(cluster, namespace, store):
    wait_backed_up(cluster.apply(backup=store.backup(namespace), etcd={"quota": "256Mi"}))
    slowed = min(cluster.followers())
    with stopped_most_of_the_time(cluster.processes(slowed)[slowed].pid):
        assert first_finding(cluster)["member"] == slowed

    etcd = cluster.etcd()
    etcd.put("/quiet/key", "1")
    for number in range(40):
        etcd.put(f"/noisy/tenant/{number}", "x" * 100_000)
    wait_stored(cluster, etcd)
    assert answer(cluster, "top", "demo")["prefixes"][0]["prefix"] == "/noisy/tenant/"
    eventually(lambda: re.search(r"\+[\d.]+[MG]i/h +\d+ms", command(cluster, "status", "demo")), "the growth in status")
    findings = json.loads(attempt(cluster, "doctor", "demo", "-o", "json").stdout)["findings"]
    # The lab's own disk and processors may be slow too.
    first = next(each for each in findings if each["kind"] != "Latency")
    assert first["kind"] == "Growth" and "/noisy/tenant/ took 99%" in first["evidence"]


def test_doctor_names_a_starved_cpu_first(cluster):
    starved, flags = {"resources": {"limits": {"cpu": "100m"}}}, {"warning-unary-request-duration": "20ms"}
    cluster.apply(replicas=1, hosts={"pods": starved}, etcd={"flags": flags}).wait_ready(300)
    done = Event()

    def keep_busy(etcd):
        while not done.is_set():
            etcd.put("key", "x" * 100_000)

    with ThreadPoolExecutor() as pool:
        for _ in range(4):
            pool.submit(keep_busy, cluster.etcd())
        try:
            assert first_finding(cluster)["problem"] == "demo-0 is starved of CPU"
        finally:
            done.set()
    told = attempt(cluster, "doctor", "demo", "--for=1s").stdout
    assert re.search(r"Requests have been slow in the last hour: \d+ Put from [\d.]+, up to \d+m?s.* and 97.7Ki", told)


@on_nodes_and_machines
def test_members_outside_pods_are_examined_and_read(cluster):
    cluster.apply(replicas=1).wait_ready()
    cluster.etcd().put("/app/key", "value")
    assert command(cluster, "get", cluster.name, "/app/key", "--raw") == "value"
    examined = json.loads(attempt(cluster, "doctor", cluster.name, "--for=2s", "-o", "json").stdout)
    assert examined["members"][0]["readSeconds"] > 0 and "watchers" in examined["members"][0]
    assert {"Backup", "Placement"} <= {each["kind"] for each in examined["findings"]}
