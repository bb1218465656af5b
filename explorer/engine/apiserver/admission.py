"""The stages that a pod's spec passes, in the API server's order."""

from explorer.engine.apiserver import defaults, refusals
from explorer.engine.core.cluster import Cluster
from explorer.engine.kube.objects import Json, Ref
from explorer.engine.kube.podspec import PodSpec
from explorer.engine.kube.quantity import QuantityError

SYSTEM_PRIORITIES = {"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}


def admit(cluster: Cluster, ref: Ref, given: Json, *, trusted: bool) -> PodSpec:
    """A trusted pod (a snapshot's, or a static one) gets its defaults and its priority, and meets no plugin."""
    try:
        spec = defaults.pod_spec({key: value for key, value in given.items() if key != "nodeName"})
    except QuantityError as error:
        raise refusals.bad_request("Pod", str(error)) from None
    name = spec.get("priorityClassName") or ""
    priority_class = cluster.store.get(Ref("PriorityClass", "", name))
    if not name and not trusted:
        fallbacks = [each for each in cluster.store.all("PriorityClass") if each.data.get("globalDefault")]
        if priority_class := min(fallbacks, key=lambda each: each.data.get("value", 0), default=None):
            spec["priorityClassName"] = priority_class.name
    priority = priority_class.data.get("value", 0) if priority_class else SYSTEM_PRIORITIES.get(name)
    spec.setdefault("priority", priority or 0)
    spec.setdefault(
        "preemptionPolicy", (priority_class and priority_class.data.get("preemptionPolicy")) or "PreemptLowerPriority"
    )
    if not trusted:
        given_tolerations = spec.get("tolerations") or []
        spec["tolerations"] = given_tolerations + [
            {"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
            for key in ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")
            if not any(
                each.get("key", "") in ("", key) and each.get("effect", "") in ("", "NoExecute")
                for each in given_tolerations
            )
        ]
        if name and priority is None:
            raise refusals.forbidden(ref, f"no PriorityClass with name {name} was found")
        if not cluster.release.enabled("PodLevelResources"):
            spec.pop("resources", None)
    return PodSpec(spec)
