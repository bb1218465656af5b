"""Reads a finished run back. Web processes never simulate."""

from functools import lru_cache

import msgspec

from explorer.engine.core.journal import Journal
from explorer.engine.intake.sources import Sources
from explorer.engine.overview import Overview
from explorer.engine.reports.history import History
from explorer.engine.result import Outcome
from explorer.scenarios.models import Run

OVERVIEW = "overview"


def overview_of(run: Run) -> Overview:
    return msgspec.json.decode(run.read(OVERVIEW) or b"", type=Overview)


@lru_cache(maxsize=8)
def outcome_of(run: Run) -> Outcome:
    """Kept for the next request, since a reader goes from tab to tab."""
    return Outcome(History(Journal.from_chunks(run.read)), Sources(run.scenario.texts))
