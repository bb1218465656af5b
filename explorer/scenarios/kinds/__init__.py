"""What a worker can do. Each module here has a `KIND`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from explorer.scenarios.models import Run


@dataclass
class Output:
    summary: dict[str, Any]
    chunks: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class RunKind:
    name: str
    perform: Callable[[Run], Output]
