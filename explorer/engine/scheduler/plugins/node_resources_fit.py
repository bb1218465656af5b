from collections.abc import Iterator

import numpy as np

from explorer.engine.kube.pods import Pod
from explorer.engine.kube.switches.scheduler import PREEMPTION_SKIPS_SMALL_NODES
from explorer.engine.scheduler.framework import MAX_SCORE, Failure
from explorer.engine.scheduler.view import Column, Mask, View, bounded


def failures(view: View, pod: Pod) -> Iterator[Failure]:
    yield Failure(view.requested("pods") >= view.allocatable("pods"), "Too many pods", False)
    for resource in pod.spec.requests:
        if request := bounded(pod.spec.requests, resource):
            room = view.allocatable(resource)
            too_small = (request > room) & view.release.has(PREEMPTION_SKIPS_SMALL_NODES)
            yield Failure(request > room - view.requested(resource), f"Insufficient {resource}", too_small)


def score(view: View, pod: Pod, feasible: Mask) -> Column:
    """LeastAllocated."""

    def free(resource: str) -> Column:
        room = view.allocatable(resource)[feasible]
        left = room - view.requested(resource)[feasible] - bounded(pod.spec.requests, resource)
        share: Column = np.maximum(left, 0) * MAX_SCORE // np.maximum(room, 1)
        return share

    return (free("cpu") + free("memory")) // 2
