"""issuerRef, with cert-manager's own CRD. The test signs in its place, exactly what each Certificate asks for."""

from harness import Authority, eventually, kubectl, quorate
from harness.certificates import served_certificate
from harness.programs import NEIGHBOURS
from harness.waiting import wait_established


def issue(namespace, authority, name):
    spec = namespace.wait("certificate", name, lambda found: found)["spec"]
    usages = {"server auth": "serverAuth", "client auth": "clientAuth"}
    usage = ",".join(usages[each] for each in spec["usages"] if each in usages)
    data = authority.issue(
        spec["commonName"], spec.get("dnsNames", []), usage=usage, addresses=spec.get("ipAddresses", [])
    )
    namespace.apply_secret(spec["secretName"], data)
    return data["tls.crt"]


def test_certificates_come_from_the_issuers_are_renewed_in_place_and_go_with_the_reference(
    cluster, namespace, tmp_path
):
    kubectl("apply", "--server-side", "-f", NEIGHBOURS / "cert-manager")
    wait_established("-f", NEIGHBOURS / "cert-manager")
    for_clients, for_peers = Authority(tmp_path, "clients"), Authority(tmp_path, "peers")
    cluster.apply(tls={side: {"issuerRef": {"name": side}} for side in ("client", "peer")})
    namespace.wait("certificate", "demo-issued-peer", lambda found: found["spec"]["issuerRef"]["name"] == "peer")
    assert cluster.wait_condition("Reconciling") and not cluster.condition("Stalled")
    for authority, name in [(for_clients, "server"), (for_clients, "client"), (for_peers, "peer")]:
        issue(namespace, authority, f"demo-issued-{name}")
    cluster.wait_ready()
    assert quorate("etcdctl", "demo", "-n", namespace.name, "--", "put", "key", "value") == "OK\n"

    before = cluster.processes()
    renewed = issue(namespace, for_clients, "demo-issued-server")
    eventually(lambda: served_certificate(cluster.host_of("demo-0"), 2379) == renewed, "the renewal")
    assert cluster.processes() == before

    cluster.patch(tls={"peer": None}).wait_ready()
    assert set(cluster.owned("certificates")) == {"demo-issued-server", "demo-issued-client"}
