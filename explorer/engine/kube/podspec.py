"""A pod's spec, parsed once and shared by like pods."""

from functools import cached_property

from explorer.engine.kube import resources
from explorer.engine.kube.objects import Json
from explorer.engine.kube.resources import Amounts

HostPort = tuple[str, str, int]  # address, protocol, port


class PodSpec:
    """Immutable, and hashed by identity, so a component can key what it derives from a spec by the spec itself.

    `data` is the defaulted spec without `nodeName`, which is `Pod.node`.
    """

    def __init__(self, data: Json) -> None:
        self.data = data
        self.containers: list[Json] = data.get("containers") or []
        self.init_containers: list[Json] = data.get("initContainers") or []
        self.tolerations: list[Json] = data.get("tolerations") or []
        self.priority: int = data.get("priority") or 0
        self.restart_policy: str = data.get("restartPolicy") or "Always"
        self.scheduler_name: str = data.get("schedulerName") or "default-scheduler"

    @cached_property
    def requests(self) -> Amounts:
        return resources.effective_requests(self.data)

    @cached_property
    def limits(self) -> Amounts:
        return resources.effective_limits(self.data)

    @cached_property
    def qos(self) -> str:
        return resources.qos_class(self.data)

    @cached_property
    def sidecars(self) -> list[Json]:
        return [container for container in self.init_containers if resources.is_sidecar(container)]

    @property
    def grace_seconds(self) -> int:
        grace: int | None = self.data.get("terminationGracePeriodSeconds")
        return 30 if grace is None else grace

    def host_ports(self, *, sidecars: bool) -> list[HostPort]:
        return [
            (port.get("hostIP") or "0.0.0.0", port.get("protocol") or "TCP", port["hostPort"])
            for container in self.containers + (self.sidecars if sidecars else [])
            for port in container.get("ports") or ()
            if port.get("hostPort")
        ]
