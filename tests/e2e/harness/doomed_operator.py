"""The real operator as a process, behind a proxy that kills it at its writes."""

import http.client
import json
import os
import re
import socket
import ssl
import subprocess
from base64 import b64decode
from collections import deque
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Event, Lock, Thread
from urllib.parse import urlsplit

import yaml

from .programs import ROOT
from .releases import DEFAULT

FLAGS = [
    "--agent-image=localhost/quorate:dev",
    "--etcd-image-repository=kubelab.local/etcd",
    f"--default-version={DEFAULT}",
]
# Each new operator writes the PodDisruptionBudget again before it relies on it, and only this annotation differs.
_TIME_OF_WRITING = re.compile(rb'"quorate.dev/written":"[^"]*"')


class _Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.upstream = self.server.owner.dial()

    def handle(self):
        with closing(self.upstream), suppress(OSError, http.client.HTTPException):
            super().handle()

    def relay(self):
        owner = self.server.owner
        _, life, path = self.path.split("/", 2)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name: self.headers[name] for name in ("Accept", "Content-Type") if name in self.headers}

        def forward():
            self.upstream.request(self.command, f"/{path}", body or None, headers | owner.credentials)
            return self.upstream.getresponse()

        # Leases are heartbeats, and Events are written beside the work.
        if self.command == "GET" or "/leases" in self.path or "/events" in self.path:
            response = forward()
        else:
            response = owner.judge(int(life), f"{self.command} {urlsplit(path).path}", body, forward)
        if response is None:
            raise ConnectionAbortedError
        self.send_response(response.status)
        self.send_header("Content-Type", response.getheader("Content-Type", "application/json"))
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        while chunk := response.read1():
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")
        response.close()

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay

    def log_message(self, *_):
        pass


class DoomedOperator:
    """Serves one namespace for the length of a `with` block, and is started again whenever it has been killed.

    With a stride of N it dies at every Nth write: once just before, which is also just after whatever it had told the
    agents, and then once that write is stored, with the answer unread. With a stride of 0 it is left alone.
    """

    def __init__(self, namespace, directory, stride):
        self.deaths = []
        self._namespace, self._directory, self._stride = namespace, directory, stride
        admin = yaml.safe_load(Path(os.environ["KUBECONFIG"]).read_text())
        self._api = admin["clusters"][0]["cluster"]
        self._trust = ssl.create_default_context(cadata=b64decode(self._api["certificate-authority-data"]).decode())
        self.credentials = {"Authorization": f"Bearer {admin['users'][0]['user']['token']}"}
        self._lock = Lock()
        self._stopping = Event()
        self._writes = 0
        self._survived = deque(maxlen=4)
        self._connections = []
        self._dies_after = False

    def __enter__(self):
        self._directory.mkdir()
        self._proxy = ThreadingHTTPServer(("127.0.0.1", 0), _Relay, bind_and_activate=False)
        self._proxy.owner, self._proxy.request_queue_size = self, 128
        self._proxy.server_bind()
        self._proxy.server_activate()
        Thread(target=self._proxy.serve_forever, daemon=True).start()
        self._start()
        return self

    def __exit__(self, *_):
        with self._lock:
            self._stopping.set()
            self._kill()
        self._proxy.shutdown()
        self._proxy.server_close()

    def dial(self):
        connection = http.client.HTTPSConnection(urlsplit(self._api["server"]).netloc, context=self._trust)
        self._connections.append(connection)
        return connection

    def judge(self, life, write, body, forward):
        """Returns the API server's response, or None if the operator is not to see it."""
        with self._lock:
            if life != len(self.deaths) or self._stopping.is_set():
                return None
            # An action of several writes may begin again with its first, and must get further this time.
            content = (write, _TIME_OF_WRITING.sub(b"", body))
            if content in self._survived:
                return forward()
            self._writes += 1
            if not self._stride or (self._writes < self._stride and not self._dies_after):
                return forward()
            if self._dies_after:
                forward().read()
                self._survived.append(content)
            self._kill()
            self.deaths.append(f"{'after' if self._dies_after else 'before'} {write}")
            self._writes, self._dies_after = 0, not self._dies_after
            self._start()
            return None

    def _kill(self):
        assert self._process.poll() is None, f"the operator ended by itself; see {self._directory}"
        self._process.kill()
        self._process.wait()
        # A quiet watch would never notice that its reader has gone.
        while self._connections:
            with suppress(OSError, TypeError):
                socket.socket.shutdown(self._connections.pop().sock, socket.SHUT_RDWR)

    def _start(self):
        """A prefix in its URL tells its calls from those that an earlier life has left on their way."""
        server = f"http://127.0.0.1:{self._proxy.server_port}/{len(self.deaths)}"
        kubeconfig = {
            "clusters": [{"name": "lab", "cluster": {"server": server}}],
            "users": [{"name": "lab", "user": {}}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
            "current-context": "lab",
        }
        (self._directory / "kubeconfig").write_text(json.dumps(kubeconfig))
        name = self._namespace.name
        command = [ROOT / "build/quorate", "operator", *FLAGS, f"--watch-namespace={name}", f"--namespace={name}"]
        command += ["--identity=doomed", "--health-port=0", "--kubeconfig", self._directory / "kubeconfig"]
        with (self._directory / "log").open("a") as log:
            print(f"life {len(self.deaths)}, after dying {self.deaths[-1:]}", file=log, flush=True)
            self._process = subprocess.Popen(command, stdout=log, stderr=log)
