"""Every limit on an input and on a run."""

from dataclasses import dataclass

from explorer.engine.kube.times import HOUR


@dataclass(frozen=True)
class Limits:
    input_bytes: int = 256 * 2**20
    nodes: int = 10_000
    pods: int = 200_000
    # Above the default terminatedPodGCThreshold, so that a loop lasts long enough to show garbage collection.
    replacements: int = 15_000
    # How long a run with no `duration` may go on after its last step, in milliseconds.
    settling: int = HOUR


DEFAULT_LIMITS = Limits()
