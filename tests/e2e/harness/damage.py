"""Harm to a member's data. Those that take a directory take the `member` directory of etcd's data."""

import mmap
import secrets
import shutil

from .programs import CommandFailed
from .waiting import eventually

MEBIBYTE = 1 << 20


def empty_directory(volume):
    for entry in list(volume.iterdir()):
        if entry.is_dir():
            shutil.rmtree(entry)
        else:
            entry.unlink(missing_ok=True)


def garble_log(directory):
    """etcd notices when it next starts."""
    with min((directory / "wal").glob("*.wal")).open("r+b") as log:
        log.write(b"\xff" * 512)


def lock_database(directory):
    """Makes etcd fail at each start, with its data whole. Returns the function that undoes it."""
    database = directory / "snap/db"
    mode = database.stat().st_mode
    database.chmod(0)
    return lambda: database.chmod(mode)


def alter_value(directory, etcd, key):
    """Writes the key, then changes its value in one member's file. `etcd` reaches that member, which must be idle."""
    written, altered = secrets.token_hex(16), secrets.token_hex(16)
    etcd.put(key, written)

    def serves_the_wrong_value():
        with (directory / "snap/db").open("r+b") as file, mmap.mmap(file.fileno(), 0) as database:
            while (at := database.find(written.encode())) >= 0:
                database[at : at + len(altered)] = altered.encode()
        # Until the next write, etcd answers from a buffer.
        etcd.put(f"{key}/next", "write")
        return etcd.get(key) == altered

    eventually(serves_the_wrong_value, timeout=30)


def fill(etcd, keys):
    """Puts half a mebibyte under each key in turn. Returns whether etcd ran out of space."""
    for key in keys:
        try:
            etcd.ctl("put", key, "--command-timeout=30s", stdin="x" * (MEBIBYTE // 2))
        except CommandFailed as error:
            if "database space exceeded" in error.output:
                return True
            raise
    return False
