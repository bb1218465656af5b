"""Fields that could change the outcome and that a component does not model. Each component lists its own."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from explorer.engine.core.cluster import Cluster
from explorer.engine.core.inputs import Document
from explorer.engine.kube.objects import Json, dig, template_path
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
        self._last_clean: Json | None = None
        # The paths of each kind are merged into a tree, so that a document costs only the fields that it has.
        self._trees: dict[str, dict[Any, Any]] = {}
        for gap in gaps:
            branch = self._trees.setdefault(gap.kind, {})
            for part in filter(None, gap.path.split(".")):
                branch = branch.setdefault(part, {})
            branch.setdefault(None, []).append(gap)

    def check(self, document: Document) -> None:
        kind, metadata = document.ref.kind, document.data.get("metadata")
        unnamed = (
            document.data | {"metadata": metadata | {"name": None}} if isinstance(metadata, dict) else document.data
        )
        if unnamed == self._last_clean:  # like pods come one after another
            return
        found: list[tuple[Gap, Path]] = []
        _walk(self._trees.get(kind, {}), document.data, (), found)
        if kind != "Pod" and (path := template_path(kind)):
            _walk(self._trees.get("Pod", {}), dig(document.data, *path), path, found)
        self._last_clean = None if found else unnamed
        for gap, where in found:
            origin = document.origin and document.origin.child(*where)
            self._cluster.unmodelled(document.ref, field_path(where), gap.why, origin, changes_pods=gap.changes_pods)


def _walk(tree: dict[Any, Any], value: Any, path: Path, found: list[tuple[Gap, Path]]) -> None:
    if None in tree:
        found += [(gap, path) for gap in tree[None] if gap.when(value)]
    if isinstance(value, dict):
        for key in value:
            if key in tree and key is not None:
                _walk(tree[key], value[key], (*path, key), found)
    elif "*" in tree and isinstance(value, list):
        for index, child in enumerate(value):
            _walk(tree["*"], child, (*path, index), found)
