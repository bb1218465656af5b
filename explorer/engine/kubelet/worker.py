"""A pod worker takes one admitted pod through its containers' lives, to its end."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from explorer.engine.kube.objects import Json
from explorer.engine.kube.pods import ContainerState, Pod
from explorer.engine.kube.resources import is_sidecar
from explorer.engine.kube.times import SECOND
from explorer.engine.kubelet.apps import behaviour_of
from explorer.engine.kubelet.container import Container
from explorer.engine.kubelet.status import conditions

if TYPE_CHECKING:
    from explorer.engine.kubelet.kubelet import Kubelet

KILLED = 137
_FIRST_BACKOFF, _LONGEST_BACKOFF = 10 * SECOND, 300 * SECOND


class PodWorker:
    def __init__(self, kubelet: "Kubelet", pod: Pod) -> None:
        self.kubelet, self.pod, self._clock = kubelet, pod, kubelet.cluster.clock
        waiting = ContainerState("waiting", "PodInitializing" if pod.spec.init_containers else "ContainerCreating")
        roles = [(spec, "sidecar" if is_sidecar(spec) else "init") for spec in pod.spec.init_containers]
        roles += [(spec, "main") for spec in pod.spec.containers]
        self.containers = [self._container(spec, role, waiting) for spec, role in roles]
        self.stopping = False
        self._failure: tuple[str, str] = "", ""
        self._begun = 0  # how many containers, in order, have been set going

    def _container(self, spec: Json, role: str, state: ContainerState) -> Container:
        name, resources = spec.get("name", ""), spec.get("resources") or {}
        behaviour = behaviour_of(self.kubelet.cluster.scenario.apps, self.pod, name, role)
        return Container(name, spec, role, behaviour, state, resources, resources.get("requests"))

    def adopt(self) -> None:
        """Take over a snapshot's running pod without touching its status."""
        recorded = {each.name: each for each in self.pod.status.init_containers + self.pod.status.containers}
        self._begun = len(self.containers)
        for container in self.containers:
            if status := recorded.get(container.name):
                container.state, container.last_state = status.state, status.last_state
                container.restart_count = status.restart_count
            elif container.role == "init":
                container.state = ContainerState("terminated", "Completed", 0, 0, 0)
            else:
                container.state = ContainerState("running", started_at=0)
            if container.running:
                self._play(container)

    def sync(self) -> None:
        """Start what can start, end the pod if nothing is left to run, and report its status."""
        while not self.stopping and self._begun < len(self.containers):
            before = self.containers[self._begun - 1] if self._begun else None
            if before and before.role != "main" and not before.ready:
                break
            self._start_after(self.containers[self._begun], 0)
            self._begun += 1
        if not self.stopping and self._has_run_out():
            self.stop(self.pod.spec.grace_seconds)
        else:
            self._report()

    def kill(self, container: Container, reason: str = "Error") -> None:
        """End a running container at once, with code 137. Its restart policy decides what follows."""
        self._exited(container, KILLED, reason)

    def stop(self, grace: int, reason: str = "", message: str = "") -> None:
        """End the pod within `grace` seconds. The reason shows if it ends as Failed."""
        if self.stopping:
            return
        self.stopping, self._failure = True, (reason, message)
        for container in self.containers:
            self._clock.cancel(container.timer)
            if container.running:
                self._event("Normal", "Killing", f"Stopping container {container.name}")
                wait = min(container.behaviour.shutdown, grace * SECOND)
                code = 0 if wait == container.behaviour.shutdown else KILLED
                container.timer = self._clock.after(wait, self._exited, container, code)
        self._report()

    def _has_run_out(self) -> bool:
        ended = [each for each in self.containers if each.state.kind == "terminated"]
        if any(each.role == "init" and not each.completed for each in ended):
            return True
        return all(each in ended for each in self.containers if each.role == "main")

    def _start_after(self, container: Container, wait: int) -> None:
        delay = wait + self.kubelet.cluster.scenario.delays.container_start
        container.timer = self._clock.after(delay, self._started, container)

    def _started(self, container: Container) -> None:
        container.restart_count += container.last_state is not None
        container.state = ContainerState("running", started_at=self._clock.now)
        self._event("Normal", "Started", f"Started container {container.name}")
        self._play(container)
        self.sync()

    def _play(self, container: Container) -> None:
        if ending := container.behaviour.exit:
            container.timer = self._clock.after(ending[0], self._exited, container, ending[1])
        for extension in self.kubelet.extensions:
            extension.container_started(self, container)

    def _exited(self, container: Container, code: int, reason: str = "Error") -> None:
        self._clock.cancel(container.timer)
        started, reason = container.state.started_at, reason if code else "Completed"
        container.state = ContainerState("terminated", reason, started, self._clock.now, code)
        for extension in self.kubelet.extensions:
            extension.container_stopped(self, container)
        if not self.stopping and self._restarts(container):
            wait, container.last_state = container.backoff, container.state
            container.backoff = min(2 * wait, _LONGEST_BACKOFF) or _FIRST_BACKOFF
            container.state = ContainerState("waiting", "CrashLoopBackOff" if wait else "ContainerCreating")
            self._start_after(container, wait)
        self.sync()

    def _restarts(self, container: Container) -> bool:
        policy = self.pod.spec.restart_policy
        if container.role == "sidecar" or (container.role == "main" and policy == "Always"):
            return True
        return policy != "Never" and not container.completed

    def _event(self, kind: str, reason: str, message: str) -> None:
        self.kubelet.cluster.event(kind, reason, self.pod.ref, message)

    def _report(self) -> None:
        mains = [each for each in self.containers if each.role == "main"]
        over = self.stopping and not any(each.running for each in self.containers)
        if over:
            phase = "Succeeded" if all(each.completed for each in mains) else "Failed"
        else:
            phase = (
                "Pending" if any(each.state.kind == "waiting" and not each.last_state for each in mains) else "Running"
            )
        status, now = self.kubelet.latest(self.pod).status, self._clock.now
        for condition in conditions(self.containers, phase, self._begun == len(self.containers), now):
            status = status.with_condition(condition)
        reason, message = self._failure if phase == "Failed" else ("", "")
        status = replace(
            status,
            phase=phase,
            reason=reason,
            message=message,
            start_time=now if status.start_time is None else status.start_time,
            containers=tuple(each.status() for each in mains),
            init_containers=tuple(each.status() for each in self.containers if each.role != "main"),
        )
        self.kubelet.report(self.pod, status)
        if over:
            self.kubelet.release(self)
