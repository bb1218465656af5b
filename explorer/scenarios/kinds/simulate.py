"""A scenario's own run."""

from functools import partial

import msgspec
from django.conf import settings

from explorer.engine import result
from explorer.engine.overview import overview
from explorer.scenarios.kinds import Output, RunKind
from explorer.scenarios.models import Run
from explorer.scenarios.outcomes import OVERVIEW
from explorer.scenarios.runs import report_progress


def perform(run: Run) -> Output:
    scenario, progress = run.scenario, partial(report_progress, run)
    with result.paused_collector():
        outcome = result.run(
            scenario.texts, namespace=scenario.namespace or None, limits=settings.LIMITS, progress=progress
        )
        progress("Explaining what happened")
        chunks = outcome.history.journal.to_chunks() | {OVERVIEW: msgspec.json.encode(overview(outcome))}
    return Output(outcome.to_dict(["kubernetesVersion", "verdict"]), chunks)


KIND = RunKind("simulate", perform)
