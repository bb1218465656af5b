import numpy as np

from explorer.engine.kube.pods import Pod
from explorer.engine.kube.resources import Amounts
from explorer.engine.kube.switches.scheduler import BALANCE_SCORES_THE_CHANGE, BALANCE_SKIPS_EMPTY_PODS
from explorer.engine.scheduler.framework import MAX_SCORE
from explorer.engine.scheduler.view import Column, Mask, View, bounded

_RESOURCES = ("cpu", "memory")


def score(view: View, pod: Pod, feasible: Mask) -> Column | None:
    if view.release.has(BALANCE_SKIPS_EMPTY_PODS) and not any(map(pod.spec.requests.get, _RESOURCES)):
        return None
    after = _balance(view, pod.spec.requests, feasible)
    if view.release.has(BALANCE_SCORES_THE_CHANGE):
        return 50 + (50 + after - _balance(view, {}, feasible)) // 2
    return after


def _balance(view: View, requests: Amounts, feasible: Mask) -> Column:
    cpu, memory = (
        np.minimum((view.requested(name) + bounded(requests, name)) / np.maximum(view.allocatable(name), 1), 1)
        for name in _RESOURCES
    )
    balance: Column = ((1 - np.abs((cpu - memory)[feasible] / 2)) * MAX_SCORE).astype(np.int64)
    return balance
