"""Cascading deletion: what an owner made goes after it."""

from explorer.engine.core.api import Api
from explorer.engine.core.cluster import Cluster
from explorer.engine.kube.objects import WORKLOAD_KINDS, Object


class GarbageCollector:
    def __init__(self, cluster: Cluster, api: Api) -> None:
        self._store, self._api = cluster.store, api
        for kind in WORKLOAD_KINDS:
            cluster.store.watch(kind, self._changed)

    def _changed(self, old: Object | None, new: Object | None) -> None:
        if old and not new:
            pods = self._store.pods_of(old.ref) + self._store.pods_of(old.ref, finished=True)
            for ref in [each.ref for each in self._store.owned_by(old.ref)] + [pod.ref for pod in pods]:
                self._api.delete(ref)
