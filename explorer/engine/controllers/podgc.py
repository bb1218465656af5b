"""Pod garbage collection: every 20 s, the finished pods in excess of the threshold go (pkg/controller/podgc)."""

from explorer.engine.core.cluster import Cluster
from explorer.engine.kube.pods import Pod
from explorer.engine.kube.times import SECOND

PERIOD = 20 * SECOND


class PodGarbageCollector:
    def __init__(self, cluster: Cluster) -> None:
        self._store, self._clock = cluster.store, cluster.clock
        self._threshold = cluster.scenario.controller_manager.terminated_pod_gc_threshold
        self._due = False
        if self._threshold > 0:
            cluster.store.watch_pods(self._changed)

    def _changed(self, old: Pod | None, new: Pod | None) -> None:
        # Only a pass that has work to do is put on the clock, so that the cluster can settle.
        if not self._due and len(self._store.finished) > self._threshold:
            self._due = True
            self._clock.at((self._clock.now // PERIOD + 1) * PERIOD, self._collect)

    def _collect(self) -> None:
        self._due = False
        finished = [self._store.pods[key] for key in self._store.finished]
        finished.sort(key=lambda pod: (pod.status.reason != "Evicted", pod.created, pod.name))
        for pod in finished[: max(len(finished) - self._threshold, 0)]:
            self._store.remove_pod(pod.key)
