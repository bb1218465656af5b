"""CrashLoopBackOff (pkg/kubelet/kubelet.go): the first restart is at once, and then the wait doubles."""

from contextlib import suppress
from typing import NamedTuple

from explorer.engine.kube.objects import dig
from explorer.engine.kube.times import SECOND, parse_duration
from explorer.engine.kubelet.container import Container
from explorer.engine.kubelet.settings import Settings

FORGOTTEN_AFTER = 600 * SECOND


class BackOff(NamedTuple):
    first: int
    longest: int

    def next_wait(self, container: Container, now: int) -> int:
        """How long a container that exits now waits. Its following wait grows."""
        wait = 0 if now - container.backoff_set > FORGOTTEN_AFTER else container.backoff
        container.backoff, container.backoff_set = min(2 * wait, self.longest) or self.first, now + wait
        return wait

    def after(self, restarts: int) -> int:
        """The wait of a container that has crashed this often in a row before."""
        return min(self.first << min(restarts - 1, 16), self.longest) if restarts > 0 else 0


def backoff_for(settings: Settings) -> BackOff:
    reduced = settings.release.enabled("ReduceDefaultCrashLoopBackOffDecay")
    first, longest = (SECOND, 60 * SECOND) if reduced else (10 * SECOND, 300 * SECOND)
    if settings.release.enabled("KubeletCrashLoopBackOffMax"):
        longest = configured_cap(settings) or longest
    return BackOff(min(first, longest), longest)


def configured_cap(settings: Settings) -> int | None:
    """The node's `maxContainerRestartPeriod`, if it is one that a kubelet accepts."""
    with suppress(ValueError):
        cap = parse_duration(dig(settings.config, "crashLoopBackOff", "maxContainerRestartPeriod"))
        return cap if SECOND <= cap <= 300 * SECOND else None
    return None
