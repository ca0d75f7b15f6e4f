"""Keys and tokens stay in Secrets, and an agent obeys its own operator alone."""

import base64
import json
import re
import socket
import ssl
from contextlib import suppress

from harness.checks import wait_whole

CONTROL_PORT = 2382
# An HTTP/2 server that has admitted the caller answers this with its own settings.
GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])


def answer_to_greeting(host, port, credentials=None):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_alpn_protocols(["h2"])
    if credentials:
        context.load_cert_chain(credentials / "tls.crt", credentials / "tls.key")
    with (
        socket.create_connection((host, port), timeout=20) as connection,
        suppress(ssl.SSLError, ConnectionError),
        context.wrap_socket(connection) as secured,
    ):
        secured.sendall(GREETING)
        return secured.recv(1024)
    return b""


def secrets_in(secret):
    """Each token, and a line of each key that is unique to it, as text and as the API encodes them."""
    for name, encoded in secret["data"].items():
        text = base64.b64decode(encoded).decode(errors="replace")
        found = [text.strip()] if name == "token" else re.findall(r"PRIVATE KEY-----\n.+\n(.+)", text)
        if found:
            yield from [*found, encoded]


def test_an_agent_answers_no_caller_but_its_operator(cluster):
    wait_whole(cluster.apply(replicas=1))
    host, application = cluster.host_of("demo-0"), cluster.etcd().tls

    assert answer_to_greeting(host, 2379, application), "the greeting itself is wrong"
    assert answer_to_greeting(host, CONTROL_PORT) == b""
    assert answer_to_greeting(host, CONTROL_PORT, application) == b""


def test_no_key_or_token_is_shown_outside_its_secret(cluster, namespace, operator):
    wait_whole(cluster.apply(replicas=1))
    stored = {name: set(secrets_in(secret)) for name, secret in cluster.owned("secrets").items()}
    assert all(stored[f"demo-{suffix}"] for suffix in ("client-tls", "client-ca", "peer-ca", "control-ca", "0"))

    shown = {
        "the operator's log": operator.logs(),
        "the member's log": namespace.kubectl("logs", "demo-0", "--all-containers"),
        "the objects": json.dumps(namespace.list("etcdclusters,etcdmembers,pods,events,configmaps")),
        "the Secrets' metadata": json.dumps([each["metadata"] for each in cluster.owned("secrets").values()]),
        "etcd's arguments": " ".join(cluster.processes()["demo-0"].arguments),
    }
    for place, text in shown.items():
        leaked = [name for name, values in stored.items() if any(value in text for value in values)]
        assert not leaked and "PRIVATE KEY-----" not in text, f"{place} shows {leaked or 'a key'}"
