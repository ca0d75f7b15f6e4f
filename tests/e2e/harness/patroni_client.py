"""patroni_client.py HOST SECRET_FOLDER: takes the leader's lock with Patroni's code, and prints the holder."""

import sys
from pathlib import Path

from patroni.dcs import get_dcs

host, secret = sys.argv[1], Path(sys.argv[2])
etcd = {"hosts": host, "protocol": "https", "use_proxies": True}
etcd |= {key: str(secret / name) for key, name in [("cacert", "ca.crt"), ("cert", "tls.crt"), ("key", "tls.key")]}
etcd |= {name: (secret / name).read_text() for name in ("username", "password")}
store = get_dcs({"scope": "db", "name": "first", "ttl": 30, "retry_timeout": 10, "loop_wait": 1, "etcd3": etcd})
assert store.touch_member({"state": "running"}) and store.attempt_to_acquire_leader()
print(store.get_cluster().leader.name)
