"""The commands that only look."""

import json
import os
import re
import subprocess

import yaml
from harness import ROOT, quorate, refusal
from harness.backups import command, wait_backed_up
from harness.checks import wait_whole
from harness.programs import run
from harness.releases import DEFAULT
from harness.specs import DISABLED, pods

TYPED = "typed-into-the-spec"


def completions(*words):
    script = 'source <("$0" completion bash); COMP_WORDS=("$0" "$@"); COMP_CWORD=$#; '
    script += '_quorate "$0" "${!#}"; echo "${COMPREPLY[@]}"'
    return run("bash", "-c", script, ROOT / "build/quorate", *words).split()


def test_etcdctl_completion_and_the_kubectl_plugin_find_a_cluster(cluster, namespace, tmp_path):
    def etcdctl(*words, flags=(), **options):
        return quorate("etcdctl", "demo", "-n", namespace.name, *flags, "--", *words, **options)

    wait_whole(cluster.apply(replicas=1))
    etcdctl("put", "key", stdin="[a,b]")
    etcdctl("put", "other", "[a,b]")
    assert etcdctl("get", "", "--prefix", "--print-value-only", flags=["--direct"]) == "[a,b]\n[a,b]\n"
    assert "127.0.0.1" in etcdctl("endpoint", "status")
    assert "unknown command" in refusal(etcdctl, "no-such")
    assert "it has demo-0" in refusal(etcdctl, "version", flags=["--member", "demo-9"])

    assert completions("rest") == ["restore", "restart"]
    assert completions("backups", "v") == ["verify"]
    assert completions("status", "-o", "") == ["json", "yaml"]
    assert completions("-n", namespace.name, "replace", "d") == ["demo"]
    assert completions("replace", "demo", "--namespace", "=", namespace.name, "d") == ["demo-0"]

    (tmp_path / "kubectl-quorate").symlink_to(ROOT / "build/quorate")
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    assert b"Leader" in subprocess.check_output(
        ["kubectl", "quorate", "status", "demo", "-n", namespace.name], env=environment
    )


def test_a_support_bundle_tells_the_story_and_holds_no_secret(cluster, namespace, store):
    container = {"name": "etcd", "env": [{"name": "TOKEN", "value": TYPED}]}
    template = {"metadata": {"annotations": {"note": TYPED}}, "spec": {"containers": [container]}}
    slow = {"flags": {"experimental-warning-apply-duration": "1ns"}}
    wait_backed_up(cluster.apply(replicas=1, backup=store.backup(namespace), hosts=pods(template=template), etcd=slow))
    cluster.etcd().put(TYPED, TYPED)
    assert TYPED in cluster.logs("demo-0")
    assert re.search(r"\[[=.]*F[=.]*\] now", command(cluster, "status", "demo")), "the timeline"

    text = command(cluster, "report", "demo")
    bundle = yaml.load(text, yaml.CSafeLoader)
    assert bundle["leftOut"] == []
    assert {"EtcdCluster", "EtcdMember", "Pod", "PersistentVolumeClaim"} <= {each["kind"] for each in bundle["objects"]}
    assert "bootstrapping an empty cluster" in json.dumps(bundle["events"])
    assert "bootstrapping an empty cluster" in json.dumps(bundle["logs"])
    assert bundle["logs"]["demo-0/etcd"]

    public = ("quorate", "us-east-1", "true", "1", store.credentials()["endpoint"])
    secrets = [namespace.secret(each["metadata"]["name"]) for each in namespace.list("secrets")]
    lines = {
        line for secret in secrets for value in secret.values() for line in value.replace("\\n", "\n").splitlines()
    }
    assert len(secrets) == 6
    assert [line for line in lines | {TYPED} if len(line) > 8 and line not in public and line in text] == []


def by_order_of_joining(steps):
    """Members that are made together join as their Pods become ready, which no plan can know."""
    joiners = re.findall(r"^adding (\S+) as a learner$", "\n".join(steps), re.M)
    joins = re.compile(r"^(adding|promoting) (demo-\d+)")
    return sorted(joiners), [joins.sub(lambda it: f"{it[1]} joiner {joiners.index(it[2])}", step) for step in steps]


def test_a_plan_is_what_then_happens(cluster, namespace, tmp_path):
    def plan(text, *flags):
        (tmp_path / "file").write_bytes(text.encode())
        return command(cluster, "plan", "-f", tmp_path / "file", *flags)

    def hold_to_plan(**spec):
        earlier = {each["metadata"]["name"] for each in namespace.list("events")}
        foreseen = json.loads(plan(json.dumps(cluster.manifest(**spec)), "-o", "json"))
        wait_whole(cluster.apply(**spec))
        events = sorted(namespace.list("events"), key=lambda each: each["metadata"]["name"])
        own = [each for each in events if each["involvedObject"]["kind"] == "EtcdCluster"]
        happened = [each["message"] for each in own if each["metadata"]["name"] not in earlier]
        assert by_order_of_joining(foreseen["steps"]) == by_order_of_joining(happened)
        return foreseen

    assert hold_to_plan(replicas=1, tls={"peer": DISABLED})["restarts"] == []
    foreseen = hold_to_plan(replicas=3)
    assert foreseen["restarts"] == ["demo-0"] and cluster.starts() == {"demo-0": 2, "demo-1": 1, "demo-2": 1}
    assert "short outage" in foreseen["risks"][0]

    saved = "\ufeff# mine\r\nkind: Namespace\r\n---\r\nkind: EtcdCluster\r\nmetadata: {name: demo}\r\nspec: "
    assert "No member is added, changed or removed" in plan(saved + f"{{version: v{DEFAULT}}}")
    assert "no field spec.etcd.qouta; did you mean quota?" in refusal(plan, saved + "{etcd: {qouta: 1Gi}}")
    assert "an even count" in refusal(plan, saved + "{replicas: 2}")
    assert "one minor version at a time" in refusal(plan, saved + "{version: 3.4.45}")
    assert "must be of type string" in refusal(plan, saved + "{version: 3.6}")
    unquoted = saved + "{etcd: {flags: {max-txn-ops: 1000, pre-vote: true}}}"
    several = json.loads(plan(unquoted + "\n---\nkind: EtcdCluster\nmetadata: {name: other}", "-o", "json"))["items"]
    assert [(each["name"], len(each["restarts"])) for each in several] == [("demo", 3), ("other", 0)]
    assert cluster.get()["metadata"]["generation"] == 2
