"""A real kube-apiserver that keeps its state in a cluster under test."""

import json
import secrets
import ssl
import subprocess
import urllib.request

from .etcd import CLIENT_PORT
from .programs import run
from .store import free_port
from .waiting import eventually

CONFIG_MAPS = "/api/v1/namespaces/default/configmaps"


class SecondApiServer:
    def __init__(self, etcd, directory, **flags):
        self._flags = flags
        self._etcd = etcd
        self._directory = directory / "api-server"
        self._port = free_port("127.0.0.1")
        self._token = secrets.token_hex(16)

    def __enter__(self):
        directory, tls = self._directory, self._etcd.tls
        directory.mkdir()
        (directory / "tokens").write_text(f"{self._token},admin,admin,system:masters\n")
        run("openssl", "genrsa", "-out", directory / "accounts.key")
        flags = {
            "etcd-servers": ",".join(f"https://{host}:{CLIENT_PORT}" for host in self._etcd.hosts),
            "etcd-cafile": tls / "ca.crt",
            "etcd-certfile": tls / "tls.crt",
            "etcd-keyfile": tls / "tls.key",
            "bind-address": "127.0.0.1",
            "advertise-address": "10.99.0.1",
            "secure-port": self._port,
            "cert-dir": directory,
            "token-auth-file": directory / "tokens",
            "service-account-issuer": "https://second.invalid",
            "service-account-key-file": directory / "accounts.key",
            "service-account-signing-key-file": directory / "accounts.key",
        } | self._flags
        with (directory / "log").open("w") as log:
            command = ["kube-apiserver", *(f"--{name}={value}" for name, value in flags.items())]
            self._server = subprocess.Popen(command, stdout=log, stderr=log)
        try:
            eventually(lambda: self._call("/api/v1/namespaces/default"), "the API server to serve", timeout=180)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._server.kill()
        self._server.wait()

    def create_config_map(self, name):
        """Returns its resourceVersion."""
        return int(self._call(CONFIG_MAPS, {"metadata": {"name": name}})["metadata"]["resourceVersion"])

    def kubectl(self, *arguments):
        flags = (f"--server=https://127.0.0.1:{self._port}", f"--token={self._token}", "--kubeconfig=/dev/null")
        return run("kubectl", *flags, f"--certificate-authority={self._directory}/apiserver.crt", *arguments)

    def create_event(self, name):
        event = {"metadata": {"name": name}, "involvedObject": {"namespace": "default"}}
        self._call("/api/v1/namespaces/default/events", event)

    def list_config_maps(self):
        """Returns their names and the list's resourceVersion, from the server's cache."""
        reply = self._call(f"{CONFIG_MAPS}?resourceVersion=0")
        return {item["metadata"]["name"] for item in reply["items"]}, int(reply["metadata"]["resourceVersion"])

    def first_event_since(self, version, timeout):
        """Is empty if nothing happens."""
        return self._call(f"{CONFIG_MAPS}?watch=true&resourceVersion={version}&timeoutSeconds={timeout}")

    def _call(self, path, body=None):
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        request = urllib.request.Request(
            f"https://127.0.0.1:{self._port}{path}", body and json.dumps(body).encode(), headers
        )
        trust = ssl.create_default_context(cafile=self._directory / "apiserver.crt")
        with urllib.request.urlopen(request, timeout=60, context=trust) as response:
            return json.loads(response.readline() or "{}")
