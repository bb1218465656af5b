"""Makes a StatefulSet's pods in order, and makes a failed one again under the same name."""

from explorer.engine.controllers.pod_control import PodControl, replicas, with_labels
from explorer.engine.controllers.workqueue import WorkQueue
from explorer.engine.core.cluster import Cluster
from explorer.engine.kube.objects import Object


class StatefulSetController:
    def __init__(self, cluster: Cluster, control: PodControl) -> None:
        self._store, self._control = cluster.store, control
        WorkQueue(cluster, "StatefulSet", self._sync)

    def _sync(self, stateful_set: Object) -> int | None:
        if held := self._control.held_back(stateful_set):
            return min(held)
        ordered, count = stateful_set.spec.get("podManagementPolicy") != "Parallel", replicas(stateful_set)
        for ordinal in range(count):
            name = f"{stateful_set.name}-{ordinal}"
            pod = self._store.pods.get(f"{stateful_set.namespace}/{name}")
            if pod is None:
                labels = {"statefulset.kubernetes.io/pod-name": name, "apps.kubernetes.io/pod-index": str(ordinal)}
                template = with_labels(stateful_set.spec.get("template") or {}, labels)
                pod = self._control.create(stateful_set, template, count - ordinal, name)
            elif pod.finished:
                self._control.delete(stateful_set, pod)
            if pod is None or (ordered and not pod.ready):
                break
        return None
