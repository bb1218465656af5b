from explorer.engine.core.journal import Record
from explorer.engine.kube.pods import Pod
from explorer.engine.kube.resources import Amounts


class Allocation(Record, frozen=True):
    """What a kubelet holds for a pod from now on; None once it has let go."""

    node: str
    uid: str
    requests: Amounts | None


class StaticPodRead(Record, frozen=True):
    """The kubelet knows of this pod. The API does not, until its mirror pod, which has the same uid, is made."""

    pod: Pod


class Rejection(Record, frozen=True):
    """The kubelet's admission refused a pod. The last four fields are for `OutOf*`."""

    node: str
    uid: str
    reason: str
    message: str
    allocations: int  # how many Allocation records came before
    resource: str = ""
    requested: int = 0
    used: int = 0
    capacity: int = 0


class Admission(Record, frozen=True):
    """The kubelet admitted a pod, or admitted it again after a restart. A snapshot's pod has none at first."""

    node: str
    uid: str


class KubeletPreemption(Record, frozen=True):
    """The kubelet began to evict a pod for a critical one. It counts once the victim has stopped: `done`."""

    node: str
    uid: str
    preemptor: str  # its uid
    resource: str  # the first that was short
    requested: int
    used: int
    capacity: int
    done: bool = False


class KubeletRestart(Record, frozen=True):
    """Its counters start again from zero."""

    node: str


class ContainerStarted(Record, frozen=True):
    node: str
    uid: str
    container: str
    role: str  # init, sidecar or main
    adopted: bool = False  # a snapshot's, which was running already


class ContainerEnded(Record, frozen=True):
    node: str
    uid: str
    container: str
    role: str
    began: int
    exit_code: int
    reason: str
    # Who ended it: `exit` for the app itself, `kernel`, `startup`, `liveness`, `restart` for a change of its spec,
    # `stop` with its pod, or `restart-all`.
    cause: str
    wait: int | None  # the back-off before its restart; None if it stays down
    kept: bool = False  # it repeats a failure that the input recorded


class DeadlinePassed(Record, frozen=True):
    uid: str
    seconds: int
