"""The event loop. Callbacks run in order of time, then phase, then scheduling."""

from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count
from typing import Any

# Within one instant: watches are delivered, timers fire, controllers reconcile, and the scheduler runs last.
WATCH, TIMER, SYNC, SCHEDULE = range(4)

Timer = list[Any]


class Clock:
    def __init__(self) -> None:
        self.now = 0
        self._heap: list[Timer] = []
        self._order = count()

    def at(self, time: int, action: Callable[..., object], *args: object, phase: int = TIMER) -> Timer:
        timer = [max(time, self.now), phase, next(self._order), action, args]
        heappush(self._heap, timer)
        return timer

    def after(self, delay: int, action: Callable[..., object], *args: object, phase: int = TIMER) -> Timer:
        return self.at(self.now + delay, action, *args, phase=phase)

    @staticmethod
    def cancel(timer: Timer | None) -> None:
        """A cancelled timer does not keep the cluster from settling."""
        if timer:
            timer[3] = None

    def run(self, until: int) -> bool:
        """Run all that is due up to and including `until`. True if nothing is left: the cluster has settled."""
        heap = self._heap
        while heap and (heap[0][0] <= until or heap[0][3] is None):
            time, _, _, action, args = heappop(heap)
            if action is not None:
                self.now = time
                action(*args)
        return not heap
