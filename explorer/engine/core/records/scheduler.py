from explorer.engine.core.journal import Record


class Attempt(Record, frozen=True):
    pod: str  # its key
    uid: str
    node: str  # empty if none fits
    seen: int  # the store's last revision that had reached the scheduler
    nodes: int = 0
    reasons: dict[str, int] | None = None  # each reason, to the number of nodes that gave it
    message: str = ""
