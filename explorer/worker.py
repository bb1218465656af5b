"""The Celery worker of `podfate serve`. It ends, with its children, when its standard input closes."""

import os
import signal
import threading

from explorer.celery import app


def _end_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, args=[os.dup(0)], daemon=True).start()
    os.environ["C_FORCE_ROOT"] = "1"
    flags = ["--concurrency=2", "--loglevel=ERROR", "--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["--quiet", "worker", *flags])
