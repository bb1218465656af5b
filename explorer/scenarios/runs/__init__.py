"""A run's life: asked for, queued, claimed by one worker at a time, and ended once."""

from explorer.scenarios.runs.asking import current, engine_version, repeat
from explorer.scenarios.runs.endings import cancel
from explorer.scenarios.runs.execution import execute, report_progress

__all__ = ["cancel", "current", "engine_version", "execute", "repeat", "report_progress"]
