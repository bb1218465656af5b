"""A run's life: queued, claimed by one worker, and ended once."""

import hashlib
import logging
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from typing import Any

from django.db import transaction

from explorer.celery import app
from explorer.discovery import members
from explorer.engine import InputError
from explorer.scenarios.kinds import Output, RunKind
from explorer.scenarios.models import Chunk, Run, Scenario

logger = logging.getLogger(__name__)

OUR_FAULT = "podfate failed on this input. That is a bug of ours, not a fault in your files."


@cache
def engine_version() -> str:
    """A digest of the engine's source: any change to it may change an answer, or the journal's layout."""
    sources = sorted(Path(str(files("explorer.engine"))).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


def start(
    scenario: Scenario,
    kind: str,
    parameters: dict[str, Any] | None = None,
    *,
    parent: Run | None = None,
    error: InputError | None = None,
) -> Run:
    """Queue a run. With `error`, it is recorded as having failed already."""
    ending = {"status": Run.Status.FAILED, "error": _input_error(error)} if error else {}
    run = Run.objects.create(
        scenario=scenario, kind=kind, parameters=parameters or {}, parent=parent, engine=engine_version(), **ending
    )
    if run.pending:
        transaction.on_commit(partial(enqueue, run.id))
    return run


def current(scenario: Scenario, kind: str = "simulate") -> Run:
    """The scenario's run of this kind under today's engine, which is queued if there is none."""
    found = scenario.runs.filter(kind=kind, parent=None, engine=engine_version()).order_by("created").first()
    return found or start(scenario, kind)


def enqueue(run_id: str) -> None:
    app.send_task("podfate.execute", args=[run_id])


def requeue_unfinished() -> None:
    """At start-up, when whatever was running has died."""
    Run.objects.filter(status=Run.Status.RUNNING).update(status=Run.Status.QUEUED)
    for run_id in Run.objects.filter(status=Run.Status.QUEUED).values_list("id", flat=True):
        enqueue(run_id)


def report_progress(run: Run, text: str) -> None:
    Run.objects.filter(id=run.id).update(progress=text)


def execute(run_id: str) -> None:
    """Safe to call twice: only the call that claims the row does the work."""
    row = Run.objects.filter(id=run_id)
    if not row.filter(status=Run.Status.QUEUED).update(status=Run.Status.RUNNING, engine=engine_version()):
        return
    run = row.get()
    kinds: tuple[RunKind, ...] = members("explorer.scenarios.kinds", "KIND")
    try:
        _finish(run, next(kind for kind in kinds if kind.name == run.kind).perform(run))
    except InputError as error:
        row.update(status=Run.Status.FAILED, error=_input_error(error))
    except Exception:
        logger.exception("run %s failed", run_id)
        row.update(status=Run.Status.FAILED, error={"cause": OUR_FAULT})


@transaction.atomic
def _finish(run: Run, output: Output) -> None:
    if Run.objects.filter(id=run.id, status=Run.Status.RUNNING).update(status=Run.Status.DONE, summary=output.summary):
        Chunk.objects.bulk_create(Chunk(run=run, name=name, data=data) for name, data in output.chunks.items())


def _input_error(error: InputError) -> dict[str, Any]:
    return {"file": error.file, "line": error.line, "cause": error.cause}
