"""How controllers make and delete pods: their events, their pace, and the budget that ends a replacement loop."""

from collections import Counter, defaultdict

from explorer.engine.core.api import Api, Refused
from explorer.engine.core.cluster import Cluster
from explorer.engine.core.records.controllers import CreateRefused, LoopStopped
from explorer.engine.kube.objects import Json, Object, Ref
from explorer.engine.kube.pods import Pod

REPLACEMENT_PAUSE = 50  # the controller manager's client makes 20 requests a second
_LOOP_FAILURES = 20  # an owner with fewer is not to blame for the spent budget


def replicas(workload: Object) -> int:
    count: int | None = workload.spec.get("replicas")
    return 1 if count is None else count


def with_labels(template: Json, labels: dict[str, str]) -> Json:
    metadata = template.get("metadata") or {}
    return template | {"metadata": metadata | {"labels": (metadata.get("labels") or {}) | labels}}


class PodControl:
    def __init__(self, cluster: Cluster, api: Api) -> None:
        self._cluster, self._api = cluster, api
        self._recent: dict[Ref, list[Pod]] = defaultdict(list)
        self._failures: Counter[Ref] = Counter()
        self._stopped: set[Ref] = set()
        cluster.store.watch_pods(self._count_failure)

    def held_back(self, owner: Object) -> list[int]:
        """For each pod that failed too soon to be replaced yet, the time at which it may be."""
        since, pods = self._cluster.clock.now - REPLACEMENT_PAUSE, self._cluster.store.pods
        recent = self._recent[owner.ref] = [pod for pod in self._recent[owner.ref] if pod.created > since]
        failed = [pod for pod in recent if pod.key not in pods or pods[pod.key].status.phase == "Failed"]
        return [pod.created + REPLACEMENT_PAUSE for pod in failed]

    def create(self, owner: Object, template: Json, missing: int, name: str = "") -> Pod | None:
        """None if the pod was refused, or the owner's loop was stopped."""
        if owner.ref in self._stopped:
            return None
        cluster, origin = self._cluster, owner.origin and owner.origin.child("spec", "template")
        try:
            pod = self._api.create_pod(owner, template, origin, name)
        except Refused as refused:
            cluster.event("Warning", "FailedCreate", owner.ref, f"Error creating: {refused}")
            cluster.journal.add(CreateRefused(cluster.clock.now, owner.ref, refused.status, origin, missing))
            return None
        self._recent[owner.ref].append(pod)
        cluster.event("Normal", "SuccessfulCreate", owner.ref, f"Created pod: {pod.name}")
        return pod

    def delete(self, owner: Object, pod: Pod) -> None:
        if pod.deletion is None:
            self._api.delete(pod.ref)
            self._cluster.event("Normal", "SuccessfulDelete", owner.ref, f"Deleted pod: {pod.name}")

    def _count_failure(self, old: Pod | None, new: Pod | None) -> None:
        if not (new and new.status.phase == "Failed" and new.owner and old and not old.finished):
            return
        cluster, owner = self._cluster, new.owner
        self._failures[owner] += 1
        budget, failures = cluster.limits.replacements, self._failures[owner]
        if failures >= _LOOP_FAILURES and owner not in self._stopped and self._failures.total() >= budget:
            self._stopped.add(owner)
            cluster.journal.add(LoopStopped(cluster.clock.now, owner, failures, budget))
