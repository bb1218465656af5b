"""Real processes for the tests, on loopback."""

import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import httpx
import psycopg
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


def processes():
    """The parent of each live process."""
    listing = subprocess.run(["ps", "-A", "-o", "pid=,ppid=,stat="], capture_output=True, text=True).stdout
    return {int(pid): int(parent) for pid, parent, state in map(str.split, listing.splitlines()) if state[0] != "Z"}


def family(pid):
    """A process, and all that it has started."""
    parents, found = processes(), [pid]
    for member in found:
        found += [child for child, parent in parents.items() if parent == member]
    return found


def kill(*pids):
    for number in (signal.SIGSTOP, signal.SIGKILL):  # so that none lives to see another die
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, number)


class Server:
    process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self, number=signal.SIGINT):
        if self.process and self.process.returncode is None:
            self.process.send_signal(number)
            self.process.communicate(timeout=60)


class Redis(Server):
    """It saves nothing, so a restart loses every message."""

    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=tempfile.gettempdir())
        eventually(lambda: listening(self.port))


class Postgres(Server):
    def __enter__(self):
        packaged = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin/initdb")), reverse=True)
        self._initdb = Path(program("initdb", *packaged)).resolve()
        self._folder, self.port = tempfile.mkdtemp(prefix="podfate-postgres-"), free_port()
        self.url = f"postgresql://podfate@127.0.0.1:{self.port}/postgres"
        self._options = {"cwd": "/", "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            self._options["user"] = "nobody"
            shutil.chown(self._folder, "nobody")
        flags = ["--username=podfate", "--auth=trust", "--no-sync", "--encoding=UTF8", "--locale=C"]
        subprocess.run([self._initdb, *flags, self._folder], check=True, **self._options)
        return super().__enter__()

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        flags = ["-D", self._folder, "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self.process = subprocess.Popen([self._initdb.with_name("postgres"), *flags], **self._options)
        eventually(self._answers)

    def _answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url):
            return True


class Deployment(Server):
    """podfate's processes, and a client. `module` is the one that runs the command."""

    def __init__(self, folder, module="explorer.cli", **environment):
        self.folder, self._module, self.environment = Path(folder), module, environment
        self.workers, self.log = [], []

    def spawn(self, *arguments):
        command, environment = [sys.executable, "-m", self._module, *arguments], os.environ | self.environment
        process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        threading.Thread(target=self._collect, args=[os.dup(process.stderr.fileno())], daemon=True).start()
        process.stderr.close()
        process.stderr = None
        return process

    def _collect(self, pipe):
        with os.fdopen(pipe) as lines:
            for line in lines:
                self.log.append(line)

    def _serve(self, *arguments):
        self.process = self.spawn(*arguments, "--port", "0")
        greeting = self.process.stdout.readline()
        assert greeting, self.log
        self.url = next(word for word in greeting.split() if "://" in word).rstrip("/")
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=60)

    def stop(self, number=signal.SIGINT):
        for worker in self.workers:
            if worker.returncode is None:
                worker.terminate()  # one that is still starting may have inherited deafness to SIGINT
                worker.communicate(timeout=60)
        if self.process:
            self.http.close()
        super().stop(number)

    def pids(self):
        return [pid for each in (self.process, *self.workers) if each.poll() is None for pid in family(each.pid)]

    def submit(self, text):
        return self.http.post("/api/v1/scenarios", content=text).raise_for_status().json()["id"]

    def answer(self, scenario_id):
        return self.http.get(f"/api/v1/scenarios/{scenario_id}").json()

    def ended(self, scenario_id):
        def answer():
            body = self.answer(scenario_id)
            return body if body.get("status") in ("done", "failed") else None

        return eventually(answer)


class Site(Deployment):
    """`podfate serve`, with its worker."""

    def start(self):
        self._serve("serve", "--data-dir", str(self.folder))

    def sql(self, statement):
        with closing(sqlite3.connect(self.folder / "podfate.sqlite3", timeout=30, isolation_level=None)) as database:
            return database.execute(statement).fetchall()


class Team(Deployment):
    """`podfate web` and `podfate worker`, on a Redis and a PostgreSQL of their own."""

    def __enter__(self):
        with ExitStack() as stack:
            self.redis, self.postgres = stack.enter_context(Redis()), stack.enter_context(Postgres())
            self.environment |= {"REDIS_URL": self.redis.url, "DATABASE_URL": self.postgres.url}
            self.environment |= {"SECRET_KEY": "0123456789" * 5, "PODFATE_RATE_LIMIT": "0"}
            stack.callback(self.stop)
            self.start()
            self._servers = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._servers.close()

    def start(self):
        self.add_worker()
        self._serve("web")

    def add_worker(self, *arguments):
        self.workers.append(self.spawn("worker", *arguments))
        return self.workers[-1]

    def sql(self, statement):
        with psycopg.connect(self.postgres.url) as database:
            cursor = database.execute(statement)
            return cursor.fetchall() if cursor.description else []
