from msgspec import Struct

from explorer.engine.core.journal import Record
from explorer.engine.kube.objects import Object, Ref


class Obstacle(Struct, frozen=True, array_like=True):
    """One reason of a failed attempt, with its values on one of the nodes that gave it."""

    plugin: str
    reason: str
    nodes: int
    node: str
    detail: str


class Shortage(Struct, frozen=True, array_like=True):
    """A resource that is short, over the nodes that nothing but room rules out."""

    resource: str
    requested: int
    largest: int  # allocatable
    free: int  # on all of them together
    most_free: int
    node: str  # the one with most free, or the largest if the pod is too big for all
    allocatable: int  # of that node
    taken: int  # there, with what is held for nominated pods
    holders: tuple[tuple[str, int, int], ...]  # its largest: the uid of one pod, how many are like it, and their total


class Diagnosis(Struct, frozen=True, array_like=True):
    kind: str  # no-nodes, too-big, full, fragmented or constraint
    obstacles: tuple[Obstacle, ...] = ()
    shortages: tuple[Shortage, ...] = ()
    eligible: int = 0  # nodes that nothing but room rules out
    roomy: int = 0  # nodes that have room, and that something else rules out
    absent: Ref | None = None  # what the pod needs and the cluster lacks; a class with no name is the default one


class Attempt(Record, frozen=True):
    pod: str  # its key
    uid: str
    node: str  # empty if none fits
    seen: int  # the store's last revision that had reached the scheduler
    nodes: int = 0
    reasons: dict[str, int] | None = None  # each reason, to the number of nodes that gave it
    message: str = ""
    profile: str = "default-scheduler"
    diagnosis: Diagnosis | None = None
    tried_preemption: bool = False  # as scheduler_preemption_attempts_total counts
    nominated: str = ""  # the pod's nominated node after a failed attempt
    reserved: tuple[Object, ...] = ()  # the volumes and claims that it marked for this node


class Candidate(Struct, frozen=True, array_like=True):
    """A node where preemption would make room."""

    node: str
    victims: tuple[str, ...]  # uids, the most important first
    spared: tuple[str, ...]  # lower pods that can stay
    violations: tuple[tuple[str, str], ...]  # a victim's uid, and the budget that its loss breaks
    top_priority: int
    priority_sum: int
    top_started: int  # when the oldest victim of the top priority started


class Preemption(Record, frozen=True):
    pod: str  # the preemptor's key
    uid: str
    chosen: Candidate
    runners_up: tuple[Candidate, ...]  # the next few
    candidates: int
    decided_by: str  # violations, top_priority, priority_sum, victims, top_started or tie; empty for a lone candidate


class Waiting(Record, frozen=True):
    """How many pods each queue holds from now on. An attempt takes no time, so the active queue is empty."""

    backoff: int
    unschedulable: int
    gated: int
