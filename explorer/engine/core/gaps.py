"""Fields that could change the outcome and that a component does not model. Each component lists its own."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from explorer.engine.core.cluster import Cluster
from explorer.engine.core.inputs import Document
from explorer.engine.kube.objects import dig, template_path
from explorer.engine.kube.origin import Path, field_path


@dataclass(frozen=True)
class Gap:
    kind: str  # `Pod` covers workloads' templates too
    path: str  # dotted; `*` is each item of a list; empty for the object as a whole
    why: str
    when: Callable[[Any], object] = bool
    changes_pods: bool = False


class GapFinder:
    def __init__(self, cluster: Cluster, gaps: Iterable[Gap]) -> None:
        self._cluster = cluster
        # The paths of each kind are merged into a tree, so that a document costs only the fields that it has.
        self._trees: dict[str, dict[Any, Any]] = {}
        for gap in gaps:
            branch = self._trees.setdefault(gap.kind, {})
            for part in filter(None, gap.path.split(".")):
                branch = branch.setdefault(part, {})
            branch.setdefault(None, []).append(gap)

    def check(self, document: Document) -> None:
        kind = document.ref.kind
        found = [*_walk(self._trees.get(kind, {}), document.data, ())]
        if path := template_path(kind):
            found += _walk(self._trees.get("Pod", {}), dig(document.data, *path), path)
        for gap, where in found:
            origin = document.origin and document.origin.child(*where)
            self._cluster.unmodelled(document.ref, field_path(where), gap.why, origin, changes_pods=gap.changes_pods)


def _walk(tree: dict[Any, Any], value: Any, path: Path) -> Iterator[tuple[Gap, Path]]:
    for gap in tree.get(None, ()):
        if gap.when(value):
            yield gap, path
    if isinstance(value, dict):
        for key, child in value.items():
            if key is not None and key in tree:
                yield from _walk(tree[key], child, (*path, key))
    elif isinstance(value, list) and "*" in tree:
        for index, child in enumerate(value):
            yield from _walk(tree["*"], child, (*path, index))
