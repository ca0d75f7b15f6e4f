"""An etcd that Quorate did not make."""

import yaml

from .etcd import Etcd
from .programs import ROOT
from .waiting import eventually


def start_stateful_set(
    namespace, replicas=3, tls_secret=None, name="baseline", headless="baseline", labels=None, version=None, edit=None
):
    """The lab's baseline, with the Service NAME-client. A Secret gives it TLS on both sides. Returns the way in.

    edit(clients, pod_spec) may change the client Service and the Pods.
    """
    text = (ROOT / "tests/lab/baseline-etcd.yaml").read_text()
    text = text.replace(".baseline.", f".{headless}.").replace("baseline-", f"{name}-")
    peers, clients, stateful_set = yaml.safe_load_all(text.replace("http://", "https://") if tls_secret else text)
    labels = labels or {"app": name}
    for each in (peers, clients, stateful_set):
        each["metadata"]["labels"] = labels
    peers["metadata"]["name"], stateful_set["metadata"]["name"] = headless, name
    peers["spec"]["selector"] = clients["spec"]["selector"] = labels
    stateful_set["spec"] |= {"replicas": replicas, "serviceName": headless, "selector": {"matchLabels": labels}}
    template = stateful_set["spec"]["template"]
    template["metadata"]["labels"] = labels
    (etcd,) = template["spec"]["containers"]
    if version:
        etcd["image"] = f"kubelab.local/etcd:v{version}"
    etcd["command"][-1] = ",".join(etcd["command"][-1].split(",")[:replicas])
    etcd["command"].append("--listen-metrics-urls=http://0.0.0.0:2381")
    etcd["readinessProbe"]["httpGet"]["port"] = 2381
    if tls_secret:
        template["spec"]["volumes"] = [{"name": "tls", "secret": {"secretName": tls_secret}}]
        etcd["volumeMounts"].append({"name": "tls", "mountPath": "/tls"})
        files = ("cert-file=/tls/tls.crt", "key-file=/tls/tls.key", "trusted-ca-file=/tls/ca.crt", "client-cert-auth")
        etcd["command"] += [f"--{side}{flag}" for side in ("", "peer-") for flag in files]
        etcd["command"].append("--peer-skip-client-san-verification")
    if edit:
        edit(clients, template["spec"])
    namespace.apply({"apiVersion": "v1", "kind": "List", "items": [peers, clients, stateful_set]})
    namespace.wait("statefulset", name, lambda found: found["status"]["readyReplicas"] == replicas, timeout=180)
    way_in = Etcd([f"{name}-client.{namespace.name}.svc"], tls_secret and namespace.save(namespace.secret(tls_secret)))
    eventually(way_in.serves)
    return way_in
