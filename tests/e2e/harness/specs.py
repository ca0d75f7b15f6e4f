"""Pieces of an EtcdCluster's spec."""

from datetime import UTC, datetime, timedelta

MANAGED = {"mode": "Managed"}
DISABLED = {"mode": "Disabled"}


def provided(secret):
    return {"mode": "Provided", "secretRef": {"name": secret}}


def pods(**settings):
    return {"pods": settings}


def flags(values):
    return {"flags": values}


def closed_window():
    opens = datetime.now(UTC) + timedelta(hours=12)
    return {"windows": [{"start": f"{opens:%H:%M}", "duration": "1h"}]}


def open_window():
    opens = datetime.now(UTC) - timedelta(hours=1)
    return {"windows": [{"start": f"{opens:%H:%M}", "duration": "6h"}]}
