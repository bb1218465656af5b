from explorer.engine.core.journal import Record
from explorer.engine.kube.objects import Json, Ref


class Observation(Record, frozen=True, kw_only=True):
    """A failure that the input itself reports: in a status, an event, a table or a bare message."""

    code: str
    ref: Ref | None = None
    owner: Ref | None = None
    subject: str = ""  # the probe or the container
    message: str = ""  # empty where only the reason's name was given
    facts: Json = {}
    # What else the input tells of the case: `node`, `scheduler`, `scheduled`, `exitCode`, `limit`, `oldWording`,
    # `killed`, `restarted`, `resized`.
    clues: Json = {}
    event: bool = False  # read from an Event object, so its pod may be long gone
