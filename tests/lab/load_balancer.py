"""The endpoint of a workload cluster's control plane, on the lab's network."""

import select
import socket
import threading
from contextlib import suppress

ADDRESS = "10.99.0.1"
API_SERVER_PORT = 6443


def relay(one, other, is_wanted):
    while is_wanted():
        for source in select.select([one, other], [], [], 1)[0]:
            if not (data := source.recv(65536)):
                return
            (other if source is one else one).sendall(data)


class LoadBalancer:
    """Passes each connection to the first of `backends` that takes it, and closes it when that one leaves."""

    def __init__(self):
        self.backends = []
        self._listener = socket.create_server((ADDRESS, 0))
        self.endpoint = {"host": ADDRESS, "port": self._listener.getsockname()[1]}
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        while True:
            threading.Thread(target=self._serve, args=[self._listener.accept()[0]], daemon=True).start()

    def _serve(self, client):
        with client:
            for address in self.backends:
                try:
                    server = socket.create_connection((address, API_SERVER_PORT), timeout=2)
                except OSError:
                    continue
                with server, suppress(OSError):
                    relay(client, server, lambda address=address: address in self.backends)
                return
