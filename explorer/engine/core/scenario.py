"""The Scenario document's `spec`, as typed data. docs/scenario.md describes each field."""

from fnmatch import fnmatchcase
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from explorer.engine.kube.objects import Json


class Duration(int):
    """Milliseconds, written as a Go duration."""


class Part(Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    pass


class Delays(Part, frozen=True):
    hop: Duration = Duration(5)
    container_start: Duration = Duration(1000)


class ControllerManager(Part, frozen=True):
    terminated_pod_gc_threshold: int = field(default=12500, name="terminatedPodGCThreshold")


class KubeletSettings(Part, frozen=True):
    nodes: str = "*"
    version: str | float | None = None  # in place of the Nodes' own
    config: Json = {}
    static_pods: list[Json] = []
    mirror_pod_delay: Duration | None = None
    probe_budget: Annotated[float, Meta(ge=0)] | None = None


class Moment(Part, frozen=True):
    after: Duration = Duration(0)
    healthy: bool | None = None
    startup: bool | None = None
    readiness: bool | None = None
    liveness: bool | None = None
    latency: Duration | None = None
    cpu: str | int | float | None = None
    memory: str | int | float | None = None
    exit: Annotated[int, Meta(ge=0, le=255)] | None = None


class App(Part, frozen=True):
    pods: str = "*"
    container: str | None = None
    timeline: list[Moment] | None = None
    shutdown: Duration = Duration(0)

    def selects(self, key: str) -> bool:
        """`key` is a pod's NAMESPACE/NAME."""
        subject = key if "/" in self.pods else key.partition("/")[2]
        return subject == self.pods or fnmatchcase(subject, self.pods)


VERBS = ("create", "resize", "patch", "scale", "delete", "drain", "restartKubelet", "loseNode")


class Step(Part, frozen=True):
    at: Duration = Duration(0)
    namespace: str | None = None
    create: Json | None = None
    resize: str | None = None
    patch: str | None = None
    scale: str | None = None
    delete: str | None = None
    drain: str | None = None
    restart_kubelet: str | None = None
    lose_node: str | None = None
    body: Json | None = field(default=None, name="with")
    replicas: int | None = None

    @property
    def actions(self) -> list[tuple[str, Any]]:
        """Each verb that is set, with its object or target. Intake sees to it that there is one."""
        values = (self.create, self.resize, self.patch, self.scale, self.delete, self.drain)
        pairs = zip(VERBS, (*values, self.restart_kubelet, self.lose_node), strict=True)
        return [(verb, value) for verb, value in pairs if value is not None]


class Expectation(Part, frozen=True):
    code: str
    object: str = "*"


class Scenario(Part, frozen=True):
    title: str = ""
    description: str = ""
    kubernetes_version: str | float | None = None
    feature_gates: dict[str, bool] = {}
    namespace: str = "default"
    duration: Duration | None = None
    seed: int = 0
    delays: Delays = Delays()
    controller_manager: ControllerManager = ControllerManager()
    kubelets: list[KubeletSettings] = []
    apps: list[App] = []
    steps: list[Step] = []
    expect: list[Expectation] = []
