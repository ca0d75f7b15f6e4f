"""The programs of the fleet's benchmark: a real API server, the operator, and the stand-in for nodes."""

import ctypes
import http.client
import json
import os
import re
import resource
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import IO, Any, Self

ROOT = Path(__file__).resolve().parents[1]
TOOLS = Path(os.environ.get("KUBELAB_TOOLS", "/var/cache/kubelab"))
CLONE_NEWNET = 0x40000000
ACCOUNT = "system:serviceaccount:quorate-system:quorate"
WRITES = re.compile(
    r'^apiserver_request_total\{.*,resource="(\w+)".*verb="(?:POST|PUT|PATCH|APPLY|DELETE)".*\} (\S+)$', re.M
)
# The stand-in and this script are administrators, whom the API server does not count there.
REQUESTS = re.compile(
    r'^apiserver_flowcontrol_dispatched_requests_total\{flow_schema="service-accounts".* (\S+)$', re.M
)


def isolate() -> None:
    """Moves this process into a network of its own, in which every Pod's address is this machine's."""
    if ctypes.CDLL(None).unshare(CLONE_NEWNET) != 0:
        sys.exit("this needs root, for a network namespace")
    for words in ("link set lo up", "route add local 10.128.0.0/16 dev lo"):
        subprocess.run(["ip", *words.split()], check=True)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))


class Operator:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process

    def megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0]) * 1024 / 1e6

    def processor_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Site:
    """An empty Kubernetes with Quorate's CRDs, for the length of a `with` block."""

    def __enter__(self) -> Self:
        with ExitStack() as self._undo:
            self._folder = Path(self._undo.enter_context(tempfile.TemporaryDirectory(prefix="quorate-fleet-")))
            self._start_api_server()
            kubectl = [str(TOOLS / "programs/bin/kubectl"), "--kubeconfig", self._kubeconfig("admin")]
            for words in (["create"], ["wait", "--for=condition=Established"]):
                subprocess.run([*kubectl, *words, "-f", ROOT / "deploy/chart/crds"], check=True, capture_output=True)
            self._stand_in = self._start("stand-in", [str(ROOT / "build/tests/fleet_stand_in")], subprocess.PIPE)
            self._undo = self._undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def start_operator(self, number: int, shard: str = "") -> Operator:
        """Under the account that it has in a chart, so that the API server's fairness rules treat it alike."""
        command = [str(ROOT / "build/quorate"), "operator", "--agent-image=quorate", "--etcd-image-repository=etcd"]
        command += ["--default-version=3.6.18", f"--namespace={shard or 'default'}", f"--identity=replica-{number}"]
        if shard:
            self.call("POST", "/api/v1/namespaces", {"metadata": {"name": shard}})
            command.append(f"--shard={shard}")
        command += [f"--health-port={8080 + number}", "--kubeconfig", self._kubeconfig("operator")]
        return Operator(self._start(f"operator-{number}", command))

    def strike(self, fault: str, cluster: str) -> None:
        print(fault, cluster, file=self._stand_in.stdin, flush=True)

    def seconds_to_act(self, cluster: str) -> float:
        self.strike("lose", cluster)
        assert self._stand_in.stdout
        return float(self._stand_in.stdout.readline())

    def call(self, method: str, path: str, body: object = None) -> str:
        with closing(self._send(method, path, body)) as connection:
            response = connection.getresponse()
            text = response.read().decode()
        if response.status >= 300:
            raise OSError(f"{method} {path}: {text}")
        return text

    def watch(self, path: str) -> Iterator[dict[str, Any]]:
        """Begins again with every object if the server drops it for being slow."""
        while True:
            with closing(self._send("GET", f"{path}?watch=true")) as connection:
                events = map(json.loads, connection.getresponse())
                yield from (event["object"] for event in events if event["type"] in ("ADDED", "MODIFIED"))

    def writes(self) -> int:
        """Of everybody so far, refused ones and those that change nothing included. Leases are heartbeats."""
        counts = WRITES.findall(self.call("GET", "/metrics"))
        return round(sum(float(count) for kind, count in counts if kind != "leases"))

    def requests(self) -> int:
        """Of the operators so far."""
        return round(sum(map(float, REQUESTS.findall(self.call("GET", "/metrics")))))

    def _send(self, method: str, path: str, body: object = None) -> http.client.HTTPSConnection:
        connection = http.client.HTTPSConnection("127.0.0.1:6443", context=self._trust, timeout=300)
        kind = "merge-patch+json" if method == "PATCH" else "json"
        headers = {"Authorization": "Bearer admin", "Content-Type": f"application/{kind}"}
        connection.request(method, path, None if body is None else json.dumps(body), headers)
        return connection

    def _kubeconfig(self, token: str) -> str:
        cluster = {"server": "https://127.0.0.1:6443", "certificate-authority": str(self._folder / "api.crt")}
        config = {
            "clusters": [{"name": "it", "cluster": cluster}],
            "users": [{"name": "it", "user": {"token": token}}],
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
            "current-context": "it",
        }
        (self._folder / token).write_text(json.dumps(config))
        return str(self._folder / token)

    def _start(self, name: str, command: list[str], pipe: int | None = None) -> subprocess.Popen[str]:
        log: IO[str] = self._undo.enter_context((ROOT / f"build/fleet-{name}.log").open("w"))
        # As in the lab: the machine is short of processor time, not of memory.
        settings = os.environ | {"KUBECONFIG": str(self._folder / "admin"), "GOGC": "300"}
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe or log, stderr=log, env=settings, text=True)
        self._undo.enter_context(process)
        self._undo.callback(process.kill)
        return process

    def _start_api_server(self) -> None:
        key, certificate, tokens = (str(self._folder / name) for name in ("api.key", "api.crt", "tokens.csv"))
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=api"
        files = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
        subprocess.run(["openssl", *request.split(), *files], check=True, capture_output=True)
        self._trust = ssl.create_default_context(cafile=certificate)
        Path(tokens).write_text(f"admin,admin,0,system:masters\noperator,{ACCOUNT},1,system:serviceaccounts\n")
        etcd = [str(TOOLS / "etcd/3.6/etcd"), "--data-dir", str(self._folder / "etcd"), "--unsafe-no-fsync"]
        self._start("etcd", etcd)
        flags = {
            "etcd-servers": "http://127.0.0.1:2379",
            "advertise-address": "10.128.255.1",
            "endpoint-reconciler-type": "none",
            "tls-cert-file": certificate,
            "tls-private-key-file": key,
            "token-auth-file": tokens,
            # Their controllers do not run.
            "disable-admission-plugins": "ServiceAccount,StorageObjectInUseProtection",
            "service-cluster-ip-range": "10.96.0.0/16",
            "service-account-issuer": "https://kubernetes.default.svc",
            "service-account-key-file": certificate,
            "service-account-signing-key-file": key,
        }
        command = [str(TOOLS / "programs/bin/kube-apiserver"), *(f"--{name}={value}" for name, value in flags.items())]
        server = self._start("api-server", command)
        while server.poll() is None:
            with suppress(OSError):
                self.call("GET", "/readyz")
                return
            time.sleep(0.5)
        raise OSError("the API server has ended; see build/fleet-api-server.log")
