"""The series that are read from pod objects: kube-state-metrics', the scheduler's, and the proposed pod-level ones."""

import re
from collections.abc import Callable, Iterator

from explorer.engine.kube.pods import Pod
from explorer.engine.kube.quantity import is_bytes
from explorer.engine.kube.resources import Amounts, declared
from explorer.engine.reports.metrics import catalogue as c
from explorer.engine.reports.metrics.parts import Labels, Part, Scope
from explorer.engine.reports.metrics.resizes import REQUIREMENTS

Value = tuple[c.Family, Labels, float]
_PHASES = ("Pending", "Running", "Succeeded", "Failed", "Unknown")
_REASONS = (
    "Evicted",
    "NodeAffinity",
    "NodeLost",
    "PreemptionByScheduler",
    "SchedulingGated",
    "Shutdown",
    "TerminationByKubelet",
    "UnexpectedAdmissionError",
)


def _in_units(amounts: Amounts, cores: str, size: str) -> Iterator[tuple[str, str, float]]:
    for resource, count in amounts.items():
        if resource == "cpu":
            yield resource, cores, count / 1000
        else:
            yield resource, size if is_bytes(resource) else "integer", count


def _kube_state(pod: Pod) -> Iterator[Value]:
    key, status = (pod.namespace, pod.name, pod.uid), pod.status
    yield from ((c.PHASE, (*key, phase), phase == status.phase) for phase in _PHASES)
    yield from ((c.QOS_CLASS, (*key, qos), qos == pod.spec.qos) for qos in ("BestEffort", "Burstable", "Guaranteed"))
    if ready := status.condition("Ready"):
        yield from ((c.READY, (*key, each), each == ready.status.lower()) for each in ("true", "false", "unknown"))
    if (scheduled := status.condition("PodScheduled")) and scheduled.status == "False":
        yield c.UNSCHEDULABLE, key, 1
    reasons = {status.reason, *(condition.reason for condition in status.conditions)}
    yield from ((c.REASON, (*key, reason), reason in reasons) for reason in _REASONS)
    for each in status.containers:
        own = (*key, each.name)
        yield c.RESTARTS, own, each.restart_count
        yield c.CONTAINER_READY, own, each.ready
        if each.state.kind == "waiting" and each.state.reason:
            yield c.WAITING_REASON, (*own, each.state.reason), 1
        if each.last_state and each.last_state.kind == "terminated":
            yield c.LAST_REASON, (*own, each.last_state.reason), 1
            yield c.LAST_EXIT_CODE, own, each.last_state.exit_code or 0
    for container in pod.spec.containers:
        for family, requirement in zip((c.CONTAINER_REQUESTS, c.CONTAINER_LIMITS), REQUIREMENTS, strict=True):
            for resource, unit, value in _in_units(declared(container, requirement), "core", "byte"):
                yield family, (*key, container.get("name", ""), pod.node, re.sub(r"\W", "_", resource), unit), value


def _effective(pod: Pod) -> Iterator[Value]:
    key = pod.namespace, pod.name, pod.node, pod.spec.scheduler_name, str(pod.spec.priority)
    for family, amounts in () if pod.finished else ((c.POD_REQUEST, pod.spec.requests), (c.POD_LIMIT, pod.spec.limits)):
        for resource, unit, value in _in_units(amounts, "cores", "bytes"):
            if value:
                yield family, (*key, resource, unit), value


def _pod_level(pod: Pod) -> Iterator[Value]:
    key = pod.namespace, pod.name, pod.uid, pod.node
    for draft, requirement in zip((c.DRAFT_LEVEL_REQUESTS, c.DRAFT_LEVEL_LIMITS), REQUIREMENTS, strict=True):
        for resource, unit, value in _in_units(
            declared(pod.spec.data, requirement) if pod.node else {}, "core", "byte"
        ):
            yield c.LEVEL_SPEC, (*key, resource, requirement.removesuffix("s"), unit), value
            yield draft, (*key, resource, "bytes" if unit == "byte" else unit), value


def _reader(values: Callable[[Pod], Iterator[Value]]) -> Callable[[Scope], Iterator[Part]]:
    def read(scope: Scope) -> Iterator[Part]:
        for life in scope.lives:
            latest: dict[tuple[c.Family, Labels], Part] = {}
            parts = []
            for pod, since, until in scope.states(life):
                for family, labels, value in values(pod):
                    part = latest.get((family, labels))
                    if part and part.until == since and part.amount == value:
                        part.until = until
                    else:
                        node = pod.node if family.source.endswith("/") else ""
                        latest[family, labels] = Part(family, node, labels, since, until, float(value), pod.uid)
                        parts.append(latest[family, labels])
            yield from parts

    return read


kube_state, effective, pod_level = _reader(_kube_state), _reader(_effective), _reader(_pod_level)
