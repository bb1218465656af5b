"""The kubelet's admission (pkg/kubelet/lifecycle/predicate.go). Only the first failure is reported."""

from typing import NamedTuple

from explorer.engine.kube import predicates
from explorer.engine.kube.objects import Object
from explorer.engine.kube.pods import Pod
from explorer.engine.kube.resources import Amounts, is_extended
from explorer.engine.kubelet.allocation import Allocations

_ORDER = ("cpu", "memory", "ephemeral-storage")


class Shortage(NamedTuple):
    resource: str
    requested: int
    used: int
    capacity: int

    @property
    def message(self) -> str:
        numbers = f"requested: {self.requested}, used: {self.used}, capacity: {self.capacity}"
        return f"Node didn't have enough resource: {self.resource}, {numbers}"


class Refusal(NamedTuple):
    reason: str
    message: str
    shortage: Shortage | None = None


def shortages(requests: Amounts, used: Amounts, allocatable: Amounts) -> list[Shortage]:
    """An extended resource that the node does not list at all is ignored."""
    short = [
        Shortage(resource, request, used.get(resource, 0), allocatable.get(resource, 0))
        for resource, request in requests.items()
        if request > max(allocatable.get(resource, 0) - used.get(resource, 0), 0)
        and (resource in allocatable or not is_extended(resource))
    ]
    return sorted(short, key=lambda each: _ORDER.index(each.resource) if each.resource in _ORDER else len(_ORDER))


def admit(pod: Pod, node: Object, allocatable: Amounts, held: Allocations) -> Refusal | None:
    slots = shortages({"pods": 1}, {"pods": len(held.specs)}, allocatable)
    for shortage in slots + shortages(pod.spec.requests, held.used, allocatable):
        return Refusal(f"OutOf{shortage.resource}", shortage.message, shortage)
    if not predicates.matches_node_affinity(pod.spec.data, node):
        message = "Predicate NodeAffinity failed: node(s) didn't match Pod's node affinity/selector"
        return Refusal("NodeAffinity", message)
    return None
