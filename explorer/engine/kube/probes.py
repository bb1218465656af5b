"""A container's probes as numbers, and what an app answers them."""

from collections.abc import Iterator

from msgspec import Struct

from explorer.engine.kube.objects import Json
from explorer.engine.kube.times import SECOND

STARTUP, READINESS, LIVENESS = KINDS = "startup", "readiness", "liveness"
_HANDLERS = ("httpGet", "tcpSocket", "grpc", "exec")


class Probe(Struct, frozen=True, array_like=True, gc=False):
    """Times are milliseconds."""

    kind: str
    handler: str
    period: int
    delay: int = 0
    timeout: int = SECOND
    success_threshold: int = 1
    failure_threshold: int = 3
    fast_period: int = 0  # proposed: a period under 1 s, which holds until the first success
    proposed: bool = False  # it uses a milliseconds field
    grace: int | None = None  # in seconds; it replaces the pod's
    port: int | str = 0  # a name here is one that the container does not declare
    path: str = ""

    @property
    def field(self) -> str:
        return f"{self.kind}Probe"

    @property
    def first_period(self) -> int:
        return self.fast_period or self.period


class Answer(Struct, frozen=True, array_like=True, gc=False):
    """How an app answers one probe, from `after` each start until its next Answer."""

    after: int = 0
    healthy: bool = True
    latency: int = 0

    def passes(self, probe: Probe) -> bool:
        return self.healthy and self.latency <= probe.timeout


def probes_of(container: Json, *, sub_second: bool) -> Iterator[Probe]:
    for kind in KINDS:
        if given := container.get(f"{kind}Probe"):
            yield _read(kind, given, container, sub_second and kind != LIVENESS)


def _read(kind: str, given: Json, container: Json, sub_second: bool) -> Probe:
    handler = next((name for name in _HANDLERS if given.get(name) is not None), "exec")
    action = given.get(handler) or {}
    port = action.get("port") or 0
    if isinstance(port, str):
        declared = {each.get("name"): each.get("containerPort") for each in container.get("ports") or ()}
        port = declared.get(port) or (int(port) if port.isdecimal() else port)
    period_offset = (given.get("periodMilliseconds") or 0) if sub_second else 0
    delay_offset = (given.get("initialDelayMilliseconds") or 0) if sub_second else 0
    # A snapshot is never validated, so its numbers may be anything.
    whole = max(given.get("periodSeconds") or 10, 1) * SECOND
    period = max(whole + period_offset, 1)
    return Probe(
        kind,
        handler,
        whole if period < SECOND else period,
        (given.get("initialDelaySeconds") or 0) * SECOND + delay_offset,
        max(given.get("timeoutSeconds") or 1, 1) * SECOND,
        given.get("successThreshold") or 1,
        given.get("failureThreshold") or 3,
        period if period < SECOND else 0,
        bool(period_offset or delay_offset),
        given.get("terminationGracePeriodSeconds"),
        port,
        action.get("path") or "/",
    )
