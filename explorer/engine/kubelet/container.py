"""One container of a pod, across its restarts."""

from dataclasses import dataclass

from explorer.engine.core.clock import Timer
from explorer.engine.kube.objects import Json
from explorer.engine.kube.pods import ContainerState, ContainerStatus
from explorer.engine.kubelet.apps import Behaviour


@dataclass(slots=True, eq=False)
class Container:
    name: str
    spec: Json
    role: str  # init, sidecar or main
    behaviour: Behaviour
    state: ContainerState
    resources: Json  # applied: what its cgroup enforces
    allocated: Json | None  # the requests that the kubelet has set aside
    last_state: ContainerState | None = None
    restart_count: int = 0
    backoff: int = 0
    timer: Timer | None = None  # its next start or exit

    @property
    def running(self) -> bool:
        return self.state.kind == "running"

    @property
    def completed(self) -> bool:
        return self.state.exit_code == 0

    @property
    def ready(self) -> bool:
        return self.completed if self.role == "init" else self.running

    def status(self) -> ContainerStatus:
        history = self.restart_count, self.last_state
        return ContainerStatus(
            self.name, self.state, self.running, self.ready, *history, self.resources, self.allocated
        )
