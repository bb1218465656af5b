"""The prober's records. Passes that repeat are one span, so their number comes from arithmetic."""

from explorer.engine.core.journal import Record
from explorer.engine.kube.probes import Answer, Probe

PASSED, FAILED, TIMED_OUT, ERRORED = "passed", "failed", "timed out", "errored"
# A pass that is skipped has the reason as its outcome.
NOT_RUNNING, PAUSED, DELAYED, NOT_STARTED, STOPPING = "not running", "paused", "delayed", "not started", "stopping"
ENDED = "ended"  # the worker's last span, which has no passes


class ProbeWorkerMade(Record, frozen=True):
    """A worker's number is its place in this stream."""

    node: str
    uid: str
    container: str
    probe: Probe
    answers: tuple[Answer, ...]
    kept: bool = False  # its failures repeat one that the input recorded


class ProbeSpan(Record, frozen=True):
    """Like passes begin at `first` and every `step` from then on, until the worker's next span takes over."""

    worker: int
    before: int  # how many passes the worker had begun before this span
    outcome: str
    first: int = 0
    step: int = 1
    took: int = 0
    run: int = 0  # how many like results in a row came before
    message: str = ""  # of each pass's Unhealthy event


class ProbeVerdict(Record, frozen=True):
    """A threshold was reached, and changed the container: started, ready, not ready or to be killed."""

    worker: int
    passed: bool
