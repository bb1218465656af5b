"""podfate serve"""

import argparse
import os
import signal
import subprocess
import sys
from contextlib import suppress

from explorer.cli.commands import Commands

_SHUTDOWN_SECONDS = 5


def register(commands: Commands) -> None:
    parser = commands.add_parser("serve", help="start the site and its workers on 127.0.0.1")
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="default: 8000; 0 picks a free one")
    parser.add_argument("--data-dir", metavar="DIR", help="default: podfate in the user's data folder")
    parser.set_defaults(command=serve)


def serve(options: argparse.Namespace) -> int:
    if options.data_dir:
        os.environ["PODFATE_DATA_DIR"] = options.data_dir
    os.environ["DJANGO_SETTINGS_MODULE"] = "explorer.settings"
    from django.conf import settings
    from waitress.server import create_server

    from explorer.wsgi import application

    try:
        largest = 2 * settings.LIMITS.input_bytes  # so that the refusal just past the limit is ours, and names it
        server = create_server(
            application, host="127.0.0.1", port=options.port, threads=8, max_request_body_size=largest
        )
    except OSError as error:
        print(f"podfate: cannot listen on port {options.port} ({error.strerror}); try --port", file=sys.stderr)
        return 1
    _prepare()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    # The worker holds the other end of this pipe, and ends when it closes, however this process dies.
    worker = subprocess.Popen([sys.executable, "-m", "explorer.worker"], stdin=subprocess.PIPE, start_new_session=True)
    try:
        print(f"podfate is at http://127.0.0.1:{server.effective_port}/ (Ctrl-C stops it)", flush=True)  # type: ignore[union-attr]
        server.run()
    finally:
        with suppress(ProcessLookupError):
            os.killpg(worker.pid, signal.SIGKILL)  # a run that this cuts short is queued again at the next start
        worker.wait(_SHUTDOWN_SECONDS)
    return 0


def _prepare() -> None:
    from django.core.management import call_command

    from explorer.guides import examples
    from explorer.scenarios import runs

    call_command("migrate", verbosity=0)
    runs.requeue_unfinished()
    runs.execute(runs.current(examples.stored(examples.HOME)).id)  # the first page opens already run
