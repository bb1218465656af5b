"""Real processes for the tests, on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import pytest


def program(*names):
    """The first of these that is installed. Without one the test is skipped, except in CI."""
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(check, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return value


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def redis(folder):
    port = free_port()
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--dir", folder, "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: listening(port))
            yield f"redis://127.0.0.1:{port}/0"
        finally:
            server.kill()


class Site:
    """`podfate serve`, with its worker."""

    def __init__(self, folder, **environment):
        self._command = [sys.executable, "-m", "explorer.cli", "serve", "--port", "0", "--data-dir", str(folder)]
        self._environment = os.environ | environment

    def __enter__(self):
        self.process = subprocess.Popen(self._command, env=self._environment, stdout=subprocess.PIPE, text=True)
        self.url = next(word for word in self.process.stdout.readline().split() if "://" in word).rstrip("/")
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=60)
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.send_signal(signal.SIGINT)
        self.process.communicate(timeout=30)

    def submit(self, text):
        return self.http.post("/api/v1/scenarios", content=text).json()["id"]

    def ended(self, scenario_id):
        def answer():
            body = self.http.get(f"/api/v1/scenarios/{scenario_id}").json()
            return body if body["status"] in ("done", "failed") else None

        return eventually(answer)
