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
