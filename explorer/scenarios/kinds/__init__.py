"""What a worker can do. Each module here has a `KIND`.

`perform` returns an Output, which ends the run, or a Plan, which spreads child runs over the workers. The last child
to end queues its parent, and `perform` is called again: `run.state` is the Plan's, and `run.children.all()` holds the
children of every round in the order planned, each with its `parameters` and its `summary` or `error`. A child that
fails for any reason but its input fails the parent. `perform` may be repeated after a crash, so it writes nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from explorer.discovery import members
from explorer.scenarios.models import Run


@dataclass
class Output:
    summary: dict[str, Any]
    chunks: dict[str, bytes] = field(default_factory=dict)


@dataclass
class Plan:
    kind: str  # of the children, which may be the parent's own
    children: list[dict[str, Any]]  # the parameters of each
    state: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class RunKind:
    name: str
    perform: Callable[[Run], Output | Plan]
    interactive: bool = False  # someone is watching for it, so it does not queue behind the many-run questions


def kind_named(name: str) -> RunKind:
    kinds: dict[str, RunKind] = {kind.name: kind for kind in members(__name__, "KIND")}
    return kinds[name]
