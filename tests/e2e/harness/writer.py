"""A steady client that knows which of its writes were acknowledged."""

import base64
import http.client
import json
import secrets
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from urllib.parse import urlsplit

from .etcd import CLIENT_PORT
from .waiting import eventually

RETRY_AFTER = 0.25
REFRESH_MEMBERS_EVERY = 2.0


def _encode(text):
    return base64.b64encode(text.encode()).decode()


class Gateway:
    """etcd's JSON gateway, with a kept connection to each host. A failure moves on to the next host."""

    def __init__(self, etcd):
        self.hosts = list(etcd.hosts)
        self.more_hosts = []
        self.last_error = None
        self._seeds = etcd.hosts
        self._connections = {}
        self._tls = etcd.tls and ssl.create_default_context(cafile=etcd.tls / "ca.crt")
        if etcd.has_client_certificate:
            self._tls.load_cert_chain(etcd.tls / "tls.crt", etcd.tls / "tls.key")

    def call(self, path, request, timeout):
        """Returns None on failure."""
        host = self.hosts[0]
        try:
            connection = self._connect(host, timeout)
            connection.request("POST", f"/v3/{path}", json.dumps(request).encode())
            response = connection.getresponse()
            body = response.read()
            if response.status == 200:
                return json.loads(body)
            self.last_error = f"{host}: {body.decode(errors='replace')}"
        except (OSError, http.client.HTTPException) as error:
            self.last_error = f"{host}: {error!r}"
        self._connections.pop(host).close()
        self.hosts = list(dict.fromkeys([*self.hosts[1:], *self.more_hosts, host]))
        return None

    def refresh_members(self):
        """Follows the membership as etcd's own client does, staying with the host in use if it still votes."""
        reply = self.call("cluster/member/list", {}, RETRY_AFTER)
        if reply:
            voters = [member for member in reply["members"] if not member.get("isLearner")]
            hosts = [urlsplit(url).hostname for voter in voters for url in voter.get("clientURLs", [])]
            self.hosts = sorted(dict.fromkeys(hosts + self._seeds), key=lambda host: host != self.hosts[0])

    def close(self):
        for connection in self._connections.values():
            connection.close()

    def _connect(self, host, timeout):
        if host not in self._connections:
            if self._tls:
                connection = http.client.HTTPSConnection(host, CLIENT_PORT, timeout=timeout, context=self._tls)
            else:
                connection = http.client.HTTPConnection(host, CLIENT_PORT, timeout=timeout)
            self._connections[host] = connection
        return self._connections[host]


class Writer:
    """Writes a new key every `interval` seconds for the length of a `with` block. Call verify() after it."""

    def __init__(self, etcd, interval=0.1, follows_members=True):
        self.prefix = f"writer/{secrets.token_hex(4)}/"
        self.acknowledged = {}
        # In seconds. A wait that the end of the block cuts short counts too.
        self.longest_gap = 0.0
        self._etcd = etcd
        self._interval = interval
        self._follows_members = follows_members
        self._gateway = Gateway(etcd)
        self._stopping = Event()
        self._thread = ThreadPoolExecutor(1)

    def __enter__(self):
        self._running = self._thread.submit(self._write)
        try:
            self.wait_for_write()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._thread.shutdown()
        self._gateway.close()
        self._running.result()

    def also_try(self, hosts):
        self._gateway.more_hosts = list(hosts)

    def read_from(self, etcd):
        """For verify(), once the way in has changed."""
        self._etcd = etcd

    def wait_for_write(self, timeout=60):
        """Waits until a write that begins after now is acknowledged."""
        wanted = len(self.acknowledged) + 2

        def has_written():
            assert len(self.acknowledged) >= wanted, self._gateway.last_error
            return True

        eventually(has_written, "an acknowledged write", timeout, interval=0.1)

    def lost(self, etcd=None):
        """Returns the acknowledged keys that are missing or wrong. Takes another Etcd if the way in has changed."""
        expected = dict(self.acknowledged)
        reply = eventually(lambda: (etcd or self._etcd).json("get", self.prefix, "--prefix"), "a read", timeout=60)
        stored = {pair["key"]: pair.get("value") for pair in reply.get("kvs", [])}
        return [key for key, value in expected.items() if stored.get(_encode(key)) != _encode(value)]

    def verify(self, etcd=None):
        assert self.acknowledged, "nothing was written, so nothing is proved"
        lost = self.lost(etcd)
        if lost:
            raise AssertionError(f"{len(lost)} of {len(self.acknowledged)} acknowledged writes are lost: {lost[:5]}")

    def _put(self, key, value):
        """Tries each host at most once, and takes at least RETRY_AFTER to fail."""
        started = time.monotonic()
        for _ in range(len(self._gateway.hosts)):
            if self._gateway.call("kv/put", {"key": _encode(key), "value": _encode(value)}, RETRY_AFTER):
                return True
        self._stopping.wait(started + RETRY_AFTER - time.monotonic())
        return False

    def _write(self):
        last_write, next_refresh = None, 0.0
        while not self._stopping.is_set():
            key = f"{self.prefix}{len(self.acknowledged):08}"
            # A retry repeats the value, since the attempt that timed out may still commit later.
            value = key[::-1]
            written = self._put(key, value)
            now = time.monotonic()
            if last_write is not None:
                self.longest_gap = max(self.longest_gap, now - last_write)
            if written:
                self.acknowledged[key], last_write = value, now
                if self._follows_members and now >= next_refresh:
                    self._gateway.refresh_members()
                    next_refresh = now + REFRESH_MEMBERS_EVERY
                self._stopping.wait(now + self._interval - time.monotonic())
