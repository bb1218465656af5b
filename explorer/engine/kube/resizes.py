"""The order in which a kubelet tries its pending resizes (pkg/kubelet/allocation/allocation_manager.go)."""

from explorer.engine.kube.cgroups import RESIZABLE
from explorer.engine.kube.podspec import PodSpec


def grows(old: PodSpec, new: PodSpec) -> bool:
    return any(new.requests.get(resource, 0) > old.requests.get(resource, 0) for resource in RESIZABLE)


def place_in_line(desired: PodSpec, allocated: PodSpec, since: int) -> tuple[bool, int, bool, int]:
    """Those that ask for no more, then the higher priority, then Guaranteed, then the longest pending."""
    return grows(allocated, desired), -desired.priority, desired.qos != "Guaranteed", since
