"""The chart's alerts and dashboard, on Debian's Prometheus."""

import json
import re
import subprocess
import urllib.request
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest
import yaml
from harness import ROOT, eventually, helm, kubectl
from harness.backups import wait_backed_up
from harness.hosts import on_nodes_and_machines
from harness.operator import NAMESPACE
from harness.programs import run
from harness.store import free_port

CLUSTER = 'namespace="a",etcd_cluster="b"'
FSYNC = "etcd_disk_wal_fsync_duration_seconds_bucket"
TRIPS = "etcd_network_peer_round_trip_time_seconds_bucket"


def condition(kind, status, reason="Any"):
    return f'quorate_cluster_condition{{{CLUSTER},condition="{kind}",status="{status}",reason="{reason}"}}'


def series(name, more=""):
    return f"{name}{{{CLUSTER}{more}}}"


def histogram(name, bound, fast):
    """Of each 100 samples, `fast` are within the bound, and the rest within a second."""
    return {series(name, f',le="{it}"'): f"0+{step}x200" for it, step in ((bound, fast), (1, 100), ("+Inf", 100))}


def reads(seconds_each):
    return {
        series("quorate_agent_reads_total"): "0+100x200",
        series("quorate_agent_read_seconds_total"): f"0+{100 * seconds_each}x200",
    }


# Each alert's minutes until it fires, the series with which it does, and like ones with which it must not.
REPLICAS = series("quorate_cluster_replicas")
CHANGES, SIZE = series("etcd_server_leader_changes_seen_total"), series("quorate_member_db_size_bytes", ',member="b-0"')
QUOTA, FAILED = {series("quorate_cluster_quota_bytes"): 100}, series("quorate_cluster_backup_verification_failed")
VERIFIED, BEHIND = (
    series("quorate_cluster_backup_verified_timestamp_seconds"),
    condition("DeltaSnapshotBackupReady", "False"),
)
FOLLOWED = series("quorate_cluster_standby_complete_timestamp_seconds")
LAGGING = series("etcd_debugging_mvcc_slow_watcher_total")
CASES = {
    "QuorumLost": (
        2,
        {condition("QuorumReached", "Unknown"): 1},
        {condition("QuorumReached", "False", "Hibernated"): 1},
    ),
    "NotWritable": (6, {condition("Writable", "False", "NoSpace"): 1}, {condition("Writable", "False", "NoQuorum"): 1}),
    "LeaderChanges": (20, {CHANGES: "0+1x200"}, {CHANGES: "0 1 2+0x200"}),
    "SlowDisk": (15, histogram(FSYNC, 0.1, fast=50), histogram(FSYNC, 0.1, fast=100)),
    "DiskLatency": (35, histogram(FSYNC, 0.008, fast=98), histogram(FSYNC, 0.008, fast=100)),
    "SlowRequests": (15, reads(0.2), reads(0.01) | {series("etcd_server_slow_apply_total"): "0+1x200"}),
    "SlowPeers": (15, histogram(TRIPS, 0.1, fast=50), histogram(TRIPS, 0.1, fast=100)),
    "SlowWatchers": (16, {LAGGING: 2}, {LAGGING: "2+0x10 0+0x10"}),
    "FastGrowth": (20, QUOTA | {SIZE: "10+0.5x200"}, QUOTA | {SIZE: "10+0.1x200"}),
    "QuotaNearlyFull": (11, QUOTA | {SIZE: 81}, QUOTA | {SIZE: 79}),
    "BackupStale": (16, {BEHIND: 1, REPLICAS: 3}, {BEHIND: 1, REPLICAS: 0}),
    "MirrorStale": (16, {condition("MirrorBackupReady", "False"): 1}, {condition("MirrorBackupReady", "True"): 1}),
    "StandbyBehind": (13, {FOLLOWED: 0}, {FOLLOWED: "0+60x20"}),
    "BackupUnsound": (6, {FAILED: 1}, {FAILED: 0}),
    "BackupUnverified": (1445, {VERIFIED: -7 * 86400}, {VERIFIED: 0}),
    "CertificateExpiring": (
        11,
        {condition("CertificatesValid", "False"): 1},
        {condition("CertificatesValid", "True"): 1},
    ),
    "OperationStuck": (61, {condition("Progressing", "True"): 1}, {condition("Progressing", "True"): "1+0x50 stale"}),
    "Degraded": (16, {condition("Degraded", "True"): 1}, {condition("Degraded", "False"): 1}),
    "OperatorDown": (6, {"quorate_operator_leader": 0}, {"quorate_operator_leader": 1}),
}


@pytest.fixture(scope="module")
def shipped():
    text = helm(
        "template",
        "quorate",
        ROOT / "deploy/chart",
        "-n",
        NAMESPACE,
        "--set",
        "monitoring.enabled=true",
        "--api-versions",
        "monitoring.coreos.com/v1alpha1/ScrapeConfig",
    )
    return {(each["kind"], each["metadata"]["name"]): each for each in yaml.load_all(text, yaml.CSafeLoader) if each}


def targets_of(monitor, namespace):
    """What the Prometheus Operator would have Prometheus find. Debian's build cannot ask Kubernetes itself."""
    selector = ",".join(f"{key}={value}" for key, value in monitor["spec"]["selector"]["matchLabels"].items())
    pods = json.loads(kubectl("get", "pods", "-n", namespace, "-l", selector, "-o", "json"))["items"]
    for endpoint in monitor["spec"]["podMetricsEndpoints"]:
        targets = []
        for pod in pods:
            ports = {port["name"]: port["containerPort"] for port in pod["spec"]["containers"][0]["ports"]}
            found = {f"label_{re.sub('[./-]', '_', key)}": value for key, value in pod["metadata"]["labels"].items()}
            labels = {
                f"__meta_kubernetes_pod_{key}": value
                for key, value in (found | {"name": pod["metadata"]["name"]}).items()
            }
            address = f"{pod['status']['podIP']}:{ports[endpoint['port']]}"
            targets.append({"targets": [address], "labels": labels | {"namespace": namespace}})
        rules = [
            {"source_labels": each["sourceLabels"], "target_label": each["targetLabel"]}
            for each in endpoint.get("relabelings", [])
        ]
        job = {"job_name": endpoint["port"], "honor_labels": endpoint.get("honorLabels", False)}
        yield job | {"static_configs": targets, "relabel_configs": rules}


@contextmanager
def prometheus(directory, jobs):
    (directory / "config").write_text(json.dumps({"global": {"scrape_interval": "2s"}, "scrape_configs": jobs}))
    address = f"127.0.0.1:{free_port('127.0.0.1')}"
    flags = [
        f"--config.file={directory}/config",
        f"--storage.tsdb.path={directory}/series",
        f"--web.listen-address={address}",
    ]

    def query(expression):
        with urllib.request.urlopen(
            f"http://{address}/api/v1/query?{urlencode({'query': expression})}", timeout=20
        ) as reply:
            return [float(each["value"][1]) for each in json.load(reply)["data"]["result"]]

    with subprocess.Popen(["prometheus", "--log.level=warn", *flags]) as server:
        try:
            yield query
        finally:
            server.kill()


def test_each_alert_fires_when_it_should_and_has_a_runbook(shipped, tmp_path):
    rules = shipped["PrometheusRule", "quorate"]["spec"]
    alerts = {each["alert"]: each for each in rules["groups"][0]["rules"]}
    assert set(alerts) == {f"Quorate{name}" for name in CASES}
    runbooks = (ROOT / "docs/runbooks.md").read_text()
    for name, alert in alerts.items():
        assert alert["annotations"]["runbook_url"] == f"docs/runbooks.md#{name.lower()}"
        assert f"\n## {name}\n" in runbooks

    tests = []
    for name, (minutes, firing, quiet) in CASES.items():
        for given, count in ((firing, 1), (quiet, 0)):
            inputs = [
                {"series": key, "values": it if isinstance(it, str) else f"{it}+0x{minutes}"}
                for key, it in given.items()
            ]
            expression = f'count(ALERTS{{alertname="Quorate{name}",alertstate="firing"}}) or vector(0)'
            check = {"expr": expression, "eval_time": f"{minutes}m", "exp_samples": [{"labels": "{}", "value": count}]}
            tests.append({"interval": "1m", "input_series": inputs, "promql_expr_test": [check]})
    (tmp_path / "rules").write_text(json.dumps(rules))
    (tmp_path / "tests").write_text(json.dumps({"rule_files": ["rules"], "tests": tests}))
    run("promtool", "test", "rules", tmp_path / "tests")


def test_each_dashboard_query_and_each_alerts_series_has_data(shipped, cluster, namespace, store, tmp_path):
    wait_backed_up(cluster.apply(backup=store.backup(namespace)))
    jobs = [*targets_of(shipped["PodMonitor", "quorate"], NAMESPACE)]
    jobs += targets_of(shipped["PodMonitor", "quorate-members"], namespace.name)
    for job in jobs:
        if job["job_name"] != "metrics":
            for each in job["static_configs"]:
                with urllib.request.urlopen(f"http://{each['targets'][0]}/metrics", timeout=20) as reply:
                    run("promtool", "check", "metrics", stdin=reply.read().decode())

    dashboard = json.loads(shipped["ConfigMap", "quorate-dashboard"]["data"]["quorate.json"])
    expressions = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    for variable, value in {"$namespace": namespace.name, "$cluster": "demo", "$__rate_interval": "1m"}.items():
        expressions = [each.replace(variable, value) for each in expressions]
    rules = " ".join(each["expr"] for each in shipped["PrometheusRule", "quorate"]["spec"]["groups"][0]["rules"])
    names = set(re.findall(r"\b(?:quorate|etcd)_(?!cluster\b)\w+", rules)) - {"quorate_operator_leader"}
    # test_standby.py looks for this one.
    names.remove("quorate_cluster_standby_complete_timestamp_seconds")
    own = f'{{namespace="{namespace.name}",etcd_cluster="demo"}}'
    with prometheus(tmp_path, jobs) as query, cluster.writing():
        for expression in expressions + [name + own for name in names]:
            eventually(lambda expression=expression: query(expression), expression, timeout=60)
        assert query("sum(quorate_operator_leader)") == query(f"min(quorate_agent_serving{own})") == [1]
        assert query(f"quorate_cluster_quota_bytes{own}") == [8 * 2**30]


@on_nodes_and_machines
def test_prometheus_finds_members_outside_pods_through_the_operator(shipped, host, cluster, tmp_path):
    cluster.apply(replicas=1).wait_ready()
    (discovery,) = shipped["ScrapeConfig", "quorate-hosts"]["spec"]["httpSDConfigs"]
    service = shipped["Service", "quorate-targets"]
    port = service["spec"]["ports"][0]["port"]
    assert discovery["url"] == f"http://quorate-targets.{NAMESPACE}.svc:{port}/targets"
    selector = ",".join(f"{key}={value}" for key, value in service["spec"]["selector"].items())
    pods = json.loads(kubectl("get", "pods", "-n", NAMESPACE, "-l", selector, "-o", "json"))["items"]
    found = [{"url": f"http://{pod['status']['podIP']}:{port}/targets", "refresh_interval": "2s"} for pod in pods]
    own = f'{{namespace="{cluster.namespace.name}",etcd_cluster="{cluster.name}",member="{cluster.name}-0"}}'
    with prometheus(tmp_path, [{"job_name": "hosts", "http_sd_configs": found}]) as query:
        for name in ("etcd_server_has_leader", "quorate_agent_serving"):
            eventually(lambda name=name: query(name + own) == [1], name, timeout=60)
