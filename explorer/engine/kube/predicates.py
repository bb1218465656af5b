"""The checks of a pod against a node that the scheduler, the kubelet and the DaemonSet controller all make."""

from collections.abc import Collection, Iterable

from explorer.engine.kube import selectors
from explorer.engine.kube.objects import Json, Object, dig
from explorer.engine.kube.podspec import HostPort

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
HARD_EFFECTS = ("NoSchedule", "NoExecute")


def tolerates(toleration: Json, taint: Json) -> bool:
    if toleration.get("effect") and toleration["effect"] != taint.get("effect"):
        return False
    if toleration.get("key") and toleration["key"] != taint.get("key"):
        return False
    operator = toleration.get("operator") or "Equal"
    if operator in ("Gt", "Lt"):
        comparison = {"key": "value", "operator": operator, "values": [toleration.get("value") or ""]}
        return selectors.matches_requirement(comparison, taint)
    same_value = (toleration.get("value") or "") == (taint.get("value") or "")
    return operator == "Exists" or (operator == "Equal" and same_value)


def untolerated(taints: Iterable[Json], tolerations: Collection[Json], effects: Collection[str]) -> list[Json]:
    return [
        taint
        for taint in taints
        if taint.get("effect") in effects and not any(tolerates(toleration, taint) for toleration in tolerations)
    ]


def required_node_affinity(spec: Json) -> Json | None:
    required: Json | None = dig(spec, "affinity", "nodeAffinity", REQUIRED)
    return required


def matches_node_affinity(spec: Json, node: Object) -> bool:
    """Both `nodeSelector` and required node affinity."""
    selector, required = spec.get("nodeSelector"), required_node_affinity(spec)
    if selector and not selector.items() <= node.labels.items():
        return False
    return required is None or selectors.matches_node(required, node.name, node.labels)


def ports_conflict(one: HostPort, other: HostPort) -> bool:
    return one[1:] == other[1:] and (one[0] == other[0] or "0.0.0.0" in (one[0], other[0]))
