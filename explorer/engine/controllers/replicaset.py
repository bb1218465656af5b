"""Keeps a ReplicaSet's pods at its count. It neither counts nor deletes those that failed."""

from explorer.engine.controllers.pod_control import PodControl, replicas
from explorer.engine.controllers.workqueue import WorkQueue
from explorer.engine.core.cluster import Cluster
from explorer.engine.kube.objects import Object


class ReplicaSetController:
    def __init__(self, cluster: Cluster, control: PodControl) -> None:
        self._store, self._control = cluster.store, control
        WorkQueue(cluster, "ReplicaSet", self._sync)

    def _sync(self, replica_set: Object) -> int | None:
        active = [pod for pod in self._store.pods_of(replica_set.ref) if not pod.deletion]
        missing = replicas(replica_set) - len(active)
        if missing <= 0:
            for pod in sorted(active, key=lambda pod: (bool(pod.node), pod.ready, -pod.created))[:-missing]:
                self._control.delete(replica_set, pod)
            return None
        held = self._control.held_back(replica_set)
        for made in range(missing - len(held)):
            if not self._control.create(replica_set, replica_set.spec.get("template") or {}, missing - made):
                break
        return min(held, default=None)
