"""The scheduler's view of the cluster: what its watches have told it, and the pods that it has just bound."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from explorer.engine.core.draws import draw
from explorer.engine.kube import nodes
from explorer.engine.kube.objects import Object
from explorer.engine.kube.pods import Pod
from explorer.engine.kube.resources import Amounts
from explorer.engine.kube.versions import Release

Column = NDArray[np.int64]
Mask = NDArray[np.bool_]
T = TypeVar("T")

_LARGEST = 2**55  # keeps sums and percentages within 64 bits


class View:
    """Each column has one row for each node, in the order of `nodes`."""

    def __init__(self, release: Release, seed: int) -> None:
        self.release, self._seed = release, seed
        self._nodes: dict[str, Object] = {}
        self.pods: dict[str, dict[str, Pod]] = defaultdict(dict)  # by node, then uid
        self._memo: dict[Hashable, Any] = {}
        self._requested: dict[str, Column] = {}

    def set_node(self, name: str, node: Object | None) -> None:
        if node:
            self._nodes[name] = node
        else:
            self._nodes.pop(name, None)
        self._memo.clear()
        self._requested.clear()

    def set_pod(self, pod: Pod, *, present: bool) -> None:
        """Count a bound pod on its node, or stop counting it."""
        old = self.pods[pod.node].pop(pod.uid, None)
        if present:
            self.pods[pod.node][pod.uid] = pod
        if self._requested and (row := self.rows.get(pod.node)) is not None:
            for resource, column in self._requested.items():
                column[row] += (_charge(pod, resource) if present else 0) - (_charge(old, resource) if old else 0)

    def memo(self, key: Hashable, compute: Callable[[], T]) -> T:
        """A value that holds until a node changes."""
        if key not in self._memo:
            self._memo[key] = compute()
        value: T = self._memo[key]
        return value

    @property
    def nodes(self) -> list[Object]:
        return self.memo("nodes", lambda: list(self._nodes.values()))

    @property
    def rows(self) -> dict[str, int]:
        return self.memo("rows", lambda: {name: row for row, name in enumerate(self._nodes)})

    @property
    def tie_order(self) -> Column:
        """Stands in for the real scheduler's random choice among equal scores."""
        return self.memo("ties", lambda: self.column(lambda node: draw(self._seed, "tie", node.place) >> 2))

    def column(self, of: Callable[[Object], int]) -> Column:
        return np.fromiter(map(of, self.nodes), np.int64, len(self.nodes))

    def mask(self, of: Callable[[Object], object]) -> Mask:
        return np.fromiter((bool(of(node)) for node in self.nodes), np.bool_, len(self.nodes))

    def allocatable(self, resource: str) -> Column:
        def of(node: Object) -> int:
            return bounded(nodes.allocatable(node), resource)

        return self.memo(("allocatable", resource), lambda: self.column(of))

    def requested(self, resource: str) -> Column:
        if resource not in self._requested:
            self._requested[resource] = self.column(
                lambda node: sum(_charge(pod, resource) for pod in self.pods[node.name].values())
            )
        return self._requested[resource]


def bounded(amounts: Amounts, resource: str) -> int:
    return min(amounts.get(resource, 0), _LARGEST)


def _charge(pod: Pod, resource: str) -> int:
    return 1 if resource == "pods" else bounded(pod.spec.requests, resource)
