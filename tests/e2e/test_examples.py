"""The examples of docs/production.md."""

import secrets

import pytest
from harness import ROOT, Cluster
from harness.backups import wait_backed_up
from harness.second_api_server import SecondApiServer

pytestmark = pytest.mark.soak


def test_the_production_example_runs_and_its_backup_verifies(cluster, namespace, store):
    namespace.apply_secret("store", store.credentials())
    namespace.apply_secret("backup-keys", {"2027-01": secrets.token_hex(32)})
    namespace.kubectl("apply", "-f", ROOT / "examples/production.yaml")
    wait_backed_up(cluster)
    cluster.wait_condition("FaultTolerant")
    cluster.run_task(verifyBackup={})


def test_an_api_server_reaches_a_main_and_an_events_cluster_with_one_certificate(namespace, tmp_path):
    namespace.kubectl("apply", "-f", ROOT / "examples/hosted-control-plane.yaml")
    main, events = (Cluster(namespace, name).wait_ready().etcd(tls="main-client-tls") for name in ("main", "events"))
    overrides = {"etcd-servers-overrides": f"/events#https://{events.hosts[0]}:2379"}
    with SecondApiServer(main, tmp_path, **overrides) as server:
        server.create_config_map("kept")
        server.create_event("passing")
    for etcd, wanted in [(main, "/registry/configmaps/default/kept"), (events, "/registry/events/default/passing")]:
        keys = etcd.ctl("get", "/registry/", "--prefix", "--keys-only").split()
        assert [key for key in keys if key.endswith(("/kept", "/passing"))] == [wanted]
