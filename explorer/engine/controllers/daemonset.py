"""Keeps one pod of a DaemonSet on each node that suits it, and deletes its own failed pods, with back-off."""

from explorer.engine.controllers.pod_control import PodControl
from explorer.engine.controllers.workqueue import WorkQueue
from explorer.engine.core.cluster import Cluster
from explorer.engine.kube import nodes, predicates
from explorer.engine.kube.objects import Json, Object, Ref
from explorer.engine.kube.pods import Pod
from explorer.engine.kube.times import MINUTE, SECOND

_FIRST_BACKOFF, _LONGEST_BACKOFF = SECOND, 15 * MINUTE
_TOLERATED = dict.fromkeys(("not-ready", "unreachable"), "NoExecute")
_TOLERATED |= dict.fromkeys(("disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"), "NoSchedule")


class DaemonSetController:
    def __init__(self, cluster: Cluster, control: PodControl) -> None:
        self._cluster, self._control = cluster, control
        self._backoff: dict[tuple[Ref, str], tuple[int, int]] = {}  # the last deletion, and the wait after it
        self._queue = WorkQueue(cluster, "DaemonSet", self._sync)
        cluster.store.watch("Node", self._node_changed)

    def _node_changed(self, *_: Object | None) -> None:
        for daemon_set in self._cluster.store.all("DaemonSet"):
            self._queue.add(daemon_set.ref)

    def _sync(self, daemon_set: Object) -> int | None:
        store, template = self._cluster.store, daemon_set.spec.get("template") or {}
        spec = _with_tolerations(template.get("spec") or {})
        failed = store.pods_of(daemon_set.ref, finished=True)
        taken = {_target(pod) for pod in store.pods_of(daemon_set.ref) + failed}
        waits = self._control.held_back(daemon_set)
        if not waits:
            bare = [node for node in store.all("Node") if node.name not in taken and _suits(spec, node)]
            for made, node in enumerate(bare):
                if not self._control.create(daemon_set, template | {"spec": _pinned(spec, node)}, len(bare) - made):
                    break
        waits += filter(None, [self._delete_failed(daemon_set, pod) for pod in failed])
        return min(waits, default=None)

    def _delete_failed(self, daemon_set: Object, pod: Pod) -> int | None:
        now, key = self._cluster.clock.now, (daemon_set.ref, pod.node)
        last, wait = self._backoff.get(key, (now, 0))
        if now < last + wait:
            return last + wait
        fresh = not wait or now - last > 2 * _LONGEST_BACKOFF
        self._backoff[key] = now, _FIRST_BACKOFF if fresh else min(2 * wait, _LONGEST_BACKOFF)
        message = f"Found failed daemon pod {pod.key} on node {pod.node}, will try to kill it"
        self._cluster.event("Warning", "FailedDaemonPod", daemon_set.ref, message)
        self._control.delete(daemon_set, pod)
        return None


def _with_tolerations(spec: Json) -> Json:
    effects = _TOLERATED | ({"network-unavailable": "NoSchedule"} if spec.get("hostNetwork") else {})
    added = [{"key": f"node.kubernetes.io/{key}", "operator": "Exists", "effect": effects[key]} for key in effects]
    return spec | {"tolerations": [*(spec.get("tolerations") or ()), *added]}


def _suits(spec: Json, node: Object) -> bool:
    repelled = predicates.untolerated(nodes.taints(node), spec["tolerations"], predicates.HARD_EFFECTS)
    return not repelled and predicates.matches_node_affinity(spec, node)


def _pinned(spec: Json, node: Object) -> Json:
    term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node.name]}]}
    affinity = spec.get("affinity") or {}
    node_affinity = (affinity.get("nodeAffinity") or {}) | {predicates.REQUIRED: {"nodeSelectorTerms": [term]}}
    return spec | {"affinity": affinity | {"nodeAffinity": node_affinity}}


def _target(pod: Pod) -> str:
    terms = (predicates.required_node_affinity(pod.spec.data) or {}).get("nodeSelectorTerms") or ()
    return pod.node or next((field["values"][0] for term in terms for field in term.get("matchFields") or ()), "")
