"""What plugins are given, and what they answer."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from explorer.engine.kube.pods import Pod
from explorer.engine.scheduler.view import Column, Mask, View

MAX_SCORE = 100


class Failure(NamedTuple):
    nodes: Mask
    reason: str
    unresolvable: Mask | bool = True  # where removing pods could not help


Filter = Callable[[View, Pod], Iterable[Failure]]
Score = Callable[[View, Pod, Mask], Column | None]  # None where the plugin skips this pod
