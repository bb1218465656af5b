from explorer.engine.core.api import Status
from explorer.engine.core.journal import Record
from explorer.engine.kube.objects import Ref
from explorer.engine.kube.origin import Origin


class CreateRefused(Record, frozen=True):
    """The API server refused a controller's pod."""

    owner: Ref
    refusal: Status
    origin: Origin | None  # of the template
    missing: int  # how many pods the owner still wanted


class LoopStopped(Record, frozen=True):
    """The run's budget for replacements ran out, and this owner makes no more pods."""

    owner: Ref
    failures: int
    budget: int


class CreateAccepted(Record, frozen=True):
    """An owner's refusals ended: its pods were accepted, or it no longer wants them."""

    owner: Ref


class Retired(Record, frozen=True):
    """A pod was deleted because its place no longer exists, so it needs no replacement."""

    uid: str


class RolloutProgress(Record, frozen=True):
    """Written when a rollout's figures change. `at` is its last progress, unless `state` is `exceeded`."""

    owner: Ref
    state: str  # rolling, exceeded (its progress deadline), or ended (complete, paused or deleted)
    desired: int = 0
    updated: int = 0
    updated_available: int = 0
    old: int = 0
    max_surge: int = 0
    max_unavailable: int = 0
    revision: str = ""  # the hash in the new pods' labels


class JobFailed(Record, frozen=True):
    job: Ref
    reason: str
    message: str
    succeeded: int
    failed: int


class EvictionRefused(Record, frozen=True):
    """A drain could not evict a pod. Written once for each pod; the figures are those of its first budget."""

    node: str
    uid: str
    budgets: list[Ref]
    message: str
    expected: int
    healthy: int
    desired: int


class Displaced(Record, frozen=True):
    """A pod lost its place."""

    uid: str
    node: str
    cause: str  # drain, taint, nodeLost or nodeDeleted
    taint: str = ""
    tolerated: int | None = None  # for how many seconds
