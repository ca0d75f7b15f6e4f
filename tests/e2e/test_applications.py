"""etcd's auth, its users, and further ways in."""

import json
import sys

import pytest
from harness import ROOT, Cluster, Etcd, eventually, quorate, refusal
from harness.backups import command, wait_backed_up
from harness.checks import wait_whole
from harness.programs import NEIGHBOURS, run
from harness.releases import DEFAULT
from harness.specs import DISABLED, pods
from harness.users import user, wait_user


def as_root(cluster, *words):
    return quorate("etcdctl", "demo", "-n", cluster.namespace.name, "--direct", "--", *words)


def wait_refused(etcd, *words):
    assert "permission denied" in eventually(lambda: refusal(etcd.ctl, *words))


def test_a_user_has_its_prefix_alone_through_a_replacement_and_a_restore(cluster, namespace, store):
    namespace.kubectl("apply", "-f", ROOT / "examples/user.yaml")
    wait_user(namespace, "shop", "NoCluster")
    namespace.apply(user("former", "/former/"))
    namespace.apply(user("greedy", "", secretName="demo-peer-ca"))
    cluster.apply(replicas=1, auth={"enabled": True}, backup=store.backup(namespace)).wait_ready()
    wait_user(namespace, "shop", "Ready")
    assert "reserved for the cluster" in wait_user(namespace, "greedy", "NameTaken")["message"]
    assert "root is the cluster's own" in refusal(namespace.apply, user("root"))

    shop, former, nobody = cluster.etcd(tls="shop-etcd-user"), cluster.etcd(tls="former-etcd-user"), cluster.etcd()
    login = "{username}:{password}".format(**namespace.secret("shop-etcd-user"))
    eventually(lambda: shop.put("/shop/stock", "1"))
    as_root(cluster, "put", "/catalogue/tea", "2")
    assert nobody.ctl("get", "/catalogue/tea", "--user", login, "--print-value-only") == "2\n"
    for etcd, *words in [(shop, "put", "/catalogue/tea", "3"), (shop, "get", "/shop0"), (nobody, "get", "/shop/stock")]:
        assert "permission denied" in refusal(etcd.ctl, *words)

    former.put("/former/key", "1")
    revision = cluster.run_task(snapshot={})["revision"]
    shop.put("/shop/stock", "0")
    namespace.kubectl("delete", "etcduser", "former")
    wait_refused(former, "get", "/former/key")
    eventually(lambda: namespace.get("secret", "former-etcd-user") is None)

    cluster.run_task(replaceMember={"member": "demo-0"})
    command(cluster, "restore", "demo", "--to-revision", revision, "--yes")
    cluster.wait_ready()
    assert eventually(lambda: shop.get("/shop/stock")) == "1"
    wait_refused(former, "get", "/former/key")
    cluster.run_task(verifyBackup={})

    namespace.patch("etcduser", "shop", {"spec": {"permissions": [{"prefix": "/shop/", "access": "Read"}]}})
    wait_user(namespace, "shop", "Ready")
    assert shop.get("/shop/stock") == "1"
    for words in [("put", "/shop/stock", "2"), ("get", "/catalogue/tea")]:
        assert "permission denied" in refusal(shop.ctl, *words)

    namespace.apply(user("former", "/former/"))
    wait_user(namespace, "former", "Ready")
    successor = cluster.etcd(tls="former-etcd-user")
    assert successor.get("/former/key") == "1"
    wait_refused(former, "get", "/former/key")
    before = "{username}:{password}".format(**namespace.secret("former-etcd-user"))
    command(cluster, "rotate-user", "demo", "former", "--yes")
    assert cluster.etcd(tls="former-etcd-user").get("/former/key") == "1"
    wait_refused(successor, "get", "/former/key")
    assert "authentication failed" in refusal(nobody.ctl, "get", "/former/key", "--user", before)

    cluster.patch(auth={"enabled": False})
    cluster.wait_condition("Degraded", "True", "AuthStaysOn", "quorate rotate-ca --side client")
    assert "permission denied" in refusal(shop.ctl, "put", "/catalogue/tea", "3")
    cluster.run_task(rotateCA={"side": "Client"})
    command(cluster, "finish-client-tls", "demo", "--yes")
    cluster.wait_ready()
    assert "tls.crt" not in namespace.secret("shop-etcd-user")
    refusal(shop.ctl, "put", "/catalogue/tea", "3", "--command-timeout=2s")
    nobody = cluster.etcd()
    assert nobody.get("/shop/stock") == "1"
    wait_user(namespace, "shop", "AuthDisabled")
    assert namespace.get("secret", "demo-root") is None


def test_a_user_gets_no_certificate_before_auth_is_on_and_a_restored_cluster_asks_for_auth(cluster, namespace, store):
    namespace.apply(user("reader", permissions=[{"prefix": "/app/", "access": "Read"}]))
    backup = store.backup(namespace)
    wait_backed_up(cluster.apply(replicas=1, backup=backup))
    wait_user(namespace, "reader", "AuthDisabled")
    secret = namespace.secret("reader-etcd-user")
    assert set(secret) == {"username", "password", "endpoints", "ca.crt"}
    etcd, read = cluster.etcd(), ("get", "/app/key", "--print-value-only", "--user", "reader:" + secret["password"])
    etcd.put("/app/key", "1")
    assert etcd.ctl(*read) == "1\n"
    cluster.patch(auth={"enabled": True}).wait_ready()
    assert etcd.ctl(*read) == "1\n"
    eventually(lambda: "tls.crt" in namespace.secret("reader-etcd-user"))

    cluster.run_task(snapshot={})
    source = {"fromBackup": {"url": backup["url"], "secretRef": backup["secretRef"]}}
    clone = Cluster(namespace, "clone").apply(replicas=1, bootstrap=source)
    clone.wait_condition("Degraded", reason="AuthNotInSpec", message="spec.auth.enabled")
    clone.patch(auth={"enabled": True}).wait_ready()
    root = "root:" + namespace.secret("clone-root")["password"]
    assert clone.etcd().ctl("user", "list", "--user", root) == "root\n"


@pytest.mark.soak
def test_many_users_become_ready_a_few_at_a_time_and_a_change_touches_one(cluster, namespace):
    cluster.apply(replicas=1, auth={"enabled": True}).wait_ready()
    names = [f"user-{number:02}" for number in range(50)]
    namespace.apply({"apiVersion": "v1", "kind": "List", "items": [user(name, f"/{name}/") for name in names]})
    for name in names:
        wait_user(namespace, name, "Ready")

    def statuses():
        return {each["metadata"]["name"]: each["status"] for each in namespace.list("etcdusers")}

    before = statuses()
    assert len({status["conditions"][0]["lastTransitionTime"] for status in before.values()}) > 3
    cluster.etcd(tls="user-49-etcd-user").put("/user-49/key", "1")
    namespace.apply(user("user-07", "/other/"))
    wait_user(namespace, "user-07", "Ready")
    cluster.etcd(tls="user-07-etcd-user").put("/other/key", "1")
    assert [name for name, status in statuses().items() if status != before[name]] == ["user-07"]
    cluster.etcd(tls="user-49-etcd-user").put("/user-49/key", "2")


def test_patroni_logs_in_through_the_http_gateway(cluster, namespace):
    namespace.apply(user("patroni", "/service/", login="Password"))
    cluster.apply(replicas=1, auth={"enabled": True}).wait_ready()
    wait_user(namespace, "patroni", "Ready")
    secret = eventually(lambda: "tls.crt" in (found := namespace.secret("patroni-etcd-user")) and found)
    assert secret["endpoints"] == f"https://demo-client.{namespace.name}.svc:2379"
    # kube-proxy routes the Service up to a second after Ready, and Patroni's client tries only once.
    eventually(cluster.etcd().members)
    patroni = ["env", f"PYTHONPATH={NEIGHBOURS}/patroni/usr/lib/python3/dist-packages", sys.executable, "-P"]
    script, host = ROOT / "tests/e2e/harness/patroni_client.py", secret["endpoints"].removeprefix("https://")
    assert run(*patroni, script, host, namespace.save(secret)) == "first\n"
    assert as_root(cluster, "get", "/service/db/leader", "--print-value-only") == "first\n"
    assert "permission denied" in refusal(cluster.etcd(tls=secret).get, "/service/db/leader")


def test_auth_that_was_turned_on_by_hand_stays_on_until_the_spec_takes_it_over(cluster, namespace, store):
    wait_backed_up(cluster.apply(replicas=1, tls={"client": DISABLED}, backup=store.backup(namespace)))
    etcd = cluster.etcd()
    etcd.ctl("user", "add", "root:by-hand")
    etcd.ctl("auth", "enable")
    namespace.apply(user("app", "/app/"))
    wait_user(namespace, "app", "Ready")
    assert set(namespace.secret("app-etcd-user")) == {"username", "password", "endpoints"}
    cluster.run_task(defragment={})
    cluster.run_task(snapshot={})
    assert "user name is empty" in refusal(etcd.get, "key")

    cluster.patch(auth={"enabled": True, "rootPasswordSecretRef": {"name": "mine"}})
    cluster.wait_condition("Degraded", reason="SecretUnusable", message="mine")
    namespace.apply_secret("mine", {"password": "\ufeffas typed\r\n"})
    cluster.wait_ready()
    etcd.ctl("auth", "disable", "--user", "root:as typed")
    eventually(lambda: "user name is empty" in refusal(etcd.get, "key"), "auth to be on again")


def test_aliases_an_outside_address_and_a_network_policy_come_and_go(cluster, namespace):
    service = {"type": "LoadBalancer", "aliases": ["store"], "externalHost": "etcd.example.test", "externalPort": 443}
    service |= {"labels": {"team": "shop"}, "trafficDistribution": "PreferClose", "extraPorts": [4001]}
    clients = [{"podSelector": {"matchLabels": {"app": "shop"}}}]
    wait_whole(cluster.apply(replicas=1, clientService=service, networkPolicy={"clients": clients}))
    alias = Etcd([f"store.{namespace.name}.svc"], cluster.etcd().tls)
    (member,) = eventually(alias.members)
    assert "https://etcd.example.test:443" in member["clientURLs"]

    services = cluster.owned("services")
    assert services["demo-client"]["metadata"]["labels"]["team"] == "shop"
    for spec in (services["demo-client"]["spec"], services["store"]["spec"]):
        assert spec["trafficDistribution"] == "PreferClose"
        assert [(each["port"], each["targetPort"]) for each in spec["ports"]] == [(2379, 2379), (4001, 2379)]

    rules = {
        rule["ports"][0]["port"]: rule.get("from") for rule in namespace.get("networkpolicy", "demo")["spec"]["ingress"]
    }
    assert rules[2379] == rules[2380] + clients
    assert "quorate-system" in json.dumps(rules[2382])
    assert rules[2381] is None

    cluster.patch(clientService=dict.fromkeys(["aliases", "labels", "trafficDistribution"]), networkPolicy=None)
    left = cluster.wait_ready().owned("services")["demo-client"]
    assert "team" not in left["metadata"]["labels"] and "trafficDistribution" not in left["spec"]
    assert set(cluster.owned("services")) == {"demo-client", "demo-peer"}
    assert cluster.owned("networkpolicies") == {}


def test_cas_work_as_people_save_them_and_a_template_reaches_no_other_namespace(cluster, namespace, make_namespace):
    keys = {
        "client": run("openssl", "genrsa", "-traditional"),
        "peer": run("openssl", "ecparam", "-name", "P-256", "-genkey"),
    }
    assert "BEGIN RSA PRIVATE KEY" in keys["client"] and "BEGIN EC PRIVATE KEY" in keys["peer"]
    for side, key in keys.items():
        certificate = run(
            "openssl", "req", "-x509", "-days", 365, "-subj", f"/CN={side}", "-key", "/dev/stdin", stdin=key
        )
        files = {"tls.crt": f"# The {side} CA\n{certificate}", "tls.key": key}
        namespace.apply_secret(side, {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in files.items()})
    other = make_namespace()
    template = {"metadata": {"namespace": other.name, "name": "intruder"}}
    tls = {side: {"caSecretRef": {"name": side}} for side in keys}
    wait_whole(cluster.apply(replicas=1, version=f"v{DEFAULT}", tls=tls, hosts=pods(template=template)))
    assert other.list("pods,secrets,persistentvolumeclaims") == []
