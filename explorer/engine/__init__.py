"""The engine's public face. It uses no Django, no files and no wall clock."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from explorer.engine import result as _result
from explorer.engine.core.errors import InputError

__all__ = ["InputError", "Result", "simulate"]


class Result:
    """What happened in a run. docs/result.md describes its keys."""

    def __init__(self, outcome: _result.Outcome) -> None:
        self._outcome = outcome

    def to_dict(self, keys: Iterable[str] | None = None) -> dict[str, Any]:
        """The whole Result, or just these keys. Each is computed when asked for."""
        copy: dict[str, Any] = msgspec.to_builtins(self._outcome.to_dict(keys))  # like pods share their parts
        return copy


def simulate(text: str | bytes | Mapping[str, str | bytes], until: float | None = None, fixes: bool = False) -> Result:
    """Run Kubernetes objects and at most one Scenario, to the end or for `until` seconds."""
    if until is not None and not 0 <= until < float("inf"):
        raise ValueError("until must be a number of seconds, 0 or more")
    return Result(_result.run(text, None if until is None else round(until * 1000)))
