"""Members that die or crawl, and what a client of the Service sees of that."""

import os
import random
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

from .etcd import CLIENT_PORT


@contextmanager
def in_background(work):
    """Calls work(stopping) on a thread, for the length of the block."""
    stopping = Event()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(work, stopping)
        try:
            yield
        finally:
            stopping.set()
        running.result()


def crawling(*processes):
    """Stops the processes for 0.8 s of every second."""

    def work(stopping):
        while not stopping.wait(0.2):
            for process in processes:
                os.kill(process.pid, signal.SIGSTOP)
            stopping.wait(0.8)
            for process in processes:
                os.kill(process.pid, signal.SIGCONT)

    return in_background(work)


def dialling(cluster):
    return dialling_service(cluster.namespace, f"{cluster.name}-client")


@contextmanager
def dialling_service(namespace, name):
    """Opens a connection through the Service every 20 ms. Yields the times at which those began that fail."""
    address = namespace.get("service", name)["spec"]["clusterIP"]
    failures = []

    def pick_address():
        if address != "None":
            return address
        # For a headless Service, the client chooses.
        return random.choice(socket.gethostbyname_ex(f"{name}.{namespace.name}.svc")[2])

    def dial():
        began = time.monotonic()
        try:
            socket.create_connection((pick_address(), CLIENT_PORT), timeout=0.9).close()
        except OSError:
            failures.append(began)

    def work(stopping):
        with ThreadPoolExecutor(64) as threads:
            while not stopping.wait(0.02):
                threads.submit(dial)

    with in_background(work):
        yield failures


def behind_service(cluster):
    """The members to which the client Service sends new connections."""
    slices = cluster.namespace.list("endpointslices", f"kubernetes.io/service-name={cluster.name}-client")
    endpoints = [endpoint for each in slices for endpoint in each["endpoints"] or []]
    return {endpoint["targetRef"]["name"] for endpoint in endpoints if endpoint["conditions"]["ready"]}


def exclusions(cluster):
    """Why each Pod is left out of the client Service."""
    labels = {name: pod["metadata"]["labels"]["quorate.dev/client-service"] for name, pod in cluster.pods().items()}
    return {name: label for name, label in labels.items() if label != "included"}


def lead_from(cluster, node):
    """Makes the member on that node the leader, and returns it."""
    (member,) = [name for name, pod in cluster.pods().items() if pod["spec"]["nodeName"] == node]
    cluster.run_task(moveLeader={"to": member})
    return member
