"""The scheduler's loop. A pod that fits nowhere waits, at no cost, until a change could help it."""

from msgspec.structs import replace

from explorer.engine.core.clock import SCHEDULE
from explorer.engine.core.cluster import Cluster
from explorer.engine.core.records.scheduler import Attempt
from explorer.engine.kube.objects import Object
from explorer.engine.kube.pods import Condition, Pod
from explorer.engine.kube.times import SECOND
from explorer.engine.scheduler import cycle
from explorer.engine.scheduler.view import View

_START_HOPS = 4  # by then the controllers have acted on the input, and their pods have arrived
_FIRST_BACKOFF, _LONGEST_BACKOFF = SECOND, 10 * SECOND


class Scheduler:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._store, self._clock = cluster, cluster.store, cluster.clock
        self._view = View(cluster.release, cluster.scenario.seed)
        self._active: dict[str, Pod] = {}
        self._unschedulable: dict[str, tuple[Pod, int]] = {}  # with the end of its back-off
        self._backoff: dict[str, int] = {}
        cluster.store.watch("Node", self._node_changed)
        cluster.store.watch_pods(self._pod_changed)

    def _node_changed(self, old: Object | None, new: Object | None) -> None:
        if node := new or old:
            self._view.set_node(node.name, new)
            self._retry()

    def _pod_changed(self, old: Pod | None, new: Pod | None) -> None:
        pod = new or old
        if pod and pod.node:
            present = new is not None and not pod.finished
            self._view.set_pod(pod, present=present)
            if not present and old and not old.finished:
                self._retry()
        elif new and not old and new.spec.scheduler_name == "default-scheduler":
            self._activate(new)

    def _retry(self) -> None:
        for pod, due in self._unschedulable.values():
            self._clock.at(due, self._activate, pod)
        self._unschedulable.clear()

    def _activate(self, pod: Pod) -> None:
        if not self._active:
            self._clock.at(_START_HOPS * self._cluster.hop, self._run, phase=SCHEDULE)
        self._active[pod.uid] = pod

    def _run(self) -> None:
        queue, self._active = self._active.values(), {}
        for queued in sorted(queue, key=lambda pod: (-pod.spec.priority, pod.place, pod.serial)):
            pod = self._store.pods.get(queued.key)
            if pod and pod.uid == queued.uid and not pod.finished:
                found = cycle.run_filters(self._view, pod)
                if found.feasible.any():
                    self._bind(pod, cycle.choose(self._view, pod, found.feasible))
                else:
                    self._fail(pod, found)

    def _bind(self, pod: Pod, node: str) -> None:
        now = self._clock.now
        bound = replace(pod, node=node, status=pod.status.with_condition(Condition("PodScheduled", "True", now)))
        self._view.set_pod(bound, present=True)
        self._store.put_pod(bound)
        self._cluster.journal.add(Attempt(now, pod.key, pod.uid, node, self._store.delivered))
        self._cluster.event("Normal", "Scheduled", pod.ref, f"Successfully assigned {pod.key} to {node}")

    def _fail(self, pod: Pod, found: cycle.Filtered) -> None:
        now, message, nodes = self._clock.now, cycle.failure_message(self._view, found), len(self._view.nodes)
        status = pod.status.with_condition(Condition("PodScheduled", "False", now, "Unschedulable", message))
        if status != pod.status:
            self._store.put_pod(replace(pod, status=status))
        attempt = Attempt(now, pod.key, pod.uid, "", self._store.delivered, nodes, dict(found.reasons), message)
        self._cluster.journal.add(attempt)
        self._cluster.event("Warning", "FailedScheduling", pod.ref, message)
        wait = self._backoff[pod.uid] = min(2 * self._backoff.get(pod.uid, 0), _LONGEST_BACKOFF) or _FIRST_BACKOFF
        self._unschedulable[pod.uid] = pod, now + wait
