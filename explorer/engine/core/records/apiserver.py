from explorer.engine.core.api import Status
from explorer.engine.core.journal import Record
from explorer.engine.kube.objects import Ref
from explorer.engine.kube.origin import Origin


class Request(Record, frozen=True):
    """A request made by the input or by a step."""

    verb: str
    ref: Ref
    origin: Origin | None
    refusal: Status | None = None
    outcome: str = ""  # of an accepted `create` or `apply`: created, updated or unchanged
