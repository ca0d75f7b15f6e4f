"""issuerRef, with cert-manager's own controllers and a CA issuer for each side."""

import subprocess

import pytest
from harness import Authority, eventually, kubectl, quorate
from harness.certificates import served_certificate
from harness.programs import NEIGHBOURS, ROOT
from harness.waiting import wait_established

pytestmark = [pytest.mark.exclusive, pytest.mark.soak]


@pytest.fixture(autouse=True)
def cert_manager(tmp_path):
    kubectl("apply", "--server-side", "-f", NEIGHBOURS / "cert-manager")
    wait_established("-f", NEIGHBOURS / "cert-manager")
    program = ROOT / "build/cert-manager/cert-manager"
    # It ends when its input is closed.
    with (tmp_path / "cert-manager.log").open("w") as log, subprocess.Popen(program, stdin=subprocess.PIPE, stderr=log):
        yield


def test_cert_manager_signs_and_renews_with_no_restart(cluster, namespace, tmp_path):
    for side in ("client", "peer"):
        namespace.apply_secret(f"{side}-ca", Authority(tmp_path, side).secret_data())
        namespace.apply(
            {
                "apiVersion": "cert-manager.io/v1",
                "kind": "Issuer",
                "metadata": {"name": side},
                "spec": {"ca": {"secretName": f"{side}-ca"}},
            }
        )
    cluster.apply(replicas=3, tls={side: {"issuerRef": {"name": side}} for side in ("client", "peer")}).wait_ready()
    assert quorate("etcdctl", "demo", "-n", namespace.name, "--", "put", "key", "value") == "OK\n"

    before, old = cluster.processes(), served_certificate(cluster.host_of("demo-0"), 2379)
    # What `cmctl renew` does.
    issuing = '[{"op": "add", "path": "/status/conditions/-", "value": {"type": "Issuing", "status": "True"}}]'
    namespace.kubectl("patch", "certificate/demo-issued-server", "--subresource=status", "--type=json", "-p", issuing)
    eventually(lambda: served_certificate(cluster.host_of("demo-0"), 2379) != old, "the renewal")
    assert quorate("etcdctl", "demo", "-n", namespace.name, "--", "get", "key", "--print-value-only") == "value\n"
    assert cluster.processes() == before
