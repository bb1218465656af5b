"""Reconciles each object of a kind once per instant, however many changes asked for it."""

from collections.abc import Callable

from explorer.engine.core.clock import SYNC
from explorer.engine.core.cluster import Cluster
from explorer.engine.kube.objects import Object, Ref
from explorer.engine.kube.pods import Pod


class WorkQueue:
    """Watches `kind` and its pods. `sync` may return the time at which to be called again."""

    def __init__(self, cluster: Cluster, kind: str, sync: Callable[[Object], int | None]) -> None:
        self._cluster, self._sync, self._kind = cluster, sync, kind
        self._dirty: dict[Ref, None] = {}
        cluster.store.watch(kind, lambda _, new: self.add(new.ref) if new else None)
        cluster.store.watch_pods(self.add_owner, owner_kind=kind)

    def add(self, ref: Ref) -> None:
        if not self._dirty:
            self._cluster.clock.after(0, self._drain, phase=SYNC)
        self._dirty[ref] = None

    def add_owner(self, old: Pod | Object | None, new: Pod | Object | None) -> None:
        changed = new or old
        if changed and changed.owner and changed.owner.kind == self._kind:
            self.add(changed.owner)

    def _drain(self) -> None:
        dirty, self._dirty = self._dirty, {}
        for current in sorted(filter(None, map(self._cluster.store.get, dirty)), key=lambda each: each.place):
            again = self._sync(current)
            if again is not None:
                self._cluster.clock.at(again, self.add, current.ref)
