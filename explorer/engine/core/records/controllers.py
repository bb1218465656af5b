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
