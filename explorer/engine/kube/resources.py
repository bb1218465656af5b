"""A pod's resource arithmetic (k8s.io/component-helpers/resource) and its QoS class."""

from collections.abc import Callable, Iterable
from typing import Literal

from explorer.engine.kube.objects import Json, dig
from explorer.engine.kube.quantity import amount

Amounts = dict[str, int]  # resource name to `quantity.amount`; never changed once made
Requirement = Literal["requests", "limits"]


def amounts(resource_list: Json | None) -> Amounts:
    return {name: amount(name, value) for name, value in (resource_list or {}).items()}


def declared(holder: Json, requirement: Requirement) -> Amounts:
    """The requests or limits of a container, or those at pod level of a spec."""
    return amounts(dig(holder, "resources", requirement))


def total(parts: Iterable[Amounts]) -> Amounts:
    summed: Amounts = {}
    for part in parts:
        for name, count in part.items():
            summed[name] = summed.get(name, 0) + count
    return summed


def peak(parts: Iterable[Amounts]) -> Amounts:
    highest: Amounts = {}
    for part in parts:
        for name, count in part.items():
            highest[name] = max(highest.get(name, 0), count)
    return highest


def is_sidecar(init_container: Json) -> bool:
    return init_container.get("restartPolicy") == "Always"


def aggregate(spec: Json, of: Callable[[Json], Amounts]) -> Amounts:
    """The most that the containers need at once. A sidecar runs beside the init containers listed after it."""
    sidecars: Amounts = {}
    stages = []
    for container in spec.get("initContainers") or ():
        stages.append(total((sidecars, of(container))))
        if is_sidecar(container):
            sidecars = stages[-1]
    return peak((total((*map(of, spec.get("containers") or ()), sidecars)), *stages))


def effective_requests(spec: Json) -> Amounts:
    containers = aggregate(spec, lambda container: declared(container, "requests"))
    return total((containers | declared(spec, "requests"), amounts(spec.get("overhead"))))


def effective_limits(spec: Json) -> Amounts:
    limits = aggregate(spec, lambda container: declared(container, "limits")) | declared(spec, "limits")
    return total((limits, {name: count for name, count in amounts(spec.get("overhead")).items() if limits.get(name)}))


def qos_class(spec: Json) -> str:
    """Pod-level resources, where present, decide alone. Zeros count for nothing."""
    containers = [*(spec.get("containers") or ()), *(spec.get("initContainers") or ())]
    holders = containers if spec.get("resources") is None else [spec]
    pairs = [
        (declared(holder, "requests").get(name, 0), declared(holder, "limits").get(name, 0))
        for holder in holders
        for name in ("cpu", "memory")
    ]
    if not any(request or limit for request, limit in pairs):
        return "BestEffort"
    return "Guaranteed" if all(limit and request == limit for request, limit in pairs) else "Burstable"


def is_extended(resource: str) -> bool:
    return "/" in resource and "kubernetes.io/" not in resource
