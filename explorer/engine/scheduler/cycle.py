"""One scheduling cycle: filter, score and choose."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from explorer.engine.kube.pods import Pod
from explorer.engine.kube.switches.scheduler import CLAIMS_POST_FILTER_SPEAKS
from explorer.engine.scheduler.framework import Filter, Score
from explorer.engine.scheduler.plugins import (
    balanced_allocation,
    node_affinity,
    node_ports,
    node_resources_fit,
    node_unschedulable,
    taint_toleration,
)
from explorer.engine.scheduler.view import Column, Mask, View

FILTERS: dict[str, Filter] = {
    "NodeUnschedulable": node_unschedulable.failures,
    "TaintToleration": taint_toleration.failures,
    "NodeAffinity": node_affinity.failures,
    "NodePorts": node_ports.failures,
    "NodeResourcesFit": node_resources_fit.failures,
}
SCORES: dict[str, tuple[Score, int]] = {
    "NodeResourcesFit": (node_resources_fit.score, 1),
    "NodeResourcesBalancedAllocation": (balanced_allocation.score, 1),
}


@dataclass
class Filtered:
    feasible: Mask
    unresolvable: Mask
    reasons: Counter[str]


def run_filters(view: View, pod: Pod) -> Filtered:
    """A node reports the reasons of its first failing plugin alone."""
    found = Filtered(np.ones(len(view.nodes), np.bool_), np.zeros(len(view.nodes), np.bool_), Counter())
    for plugin in FILTERS.values():
        reached = found.feasible.copy()
        for failure in plugin(view, pod):
            if (refused := failure.nodes & reached).any():
                found.reasons[failure.reason] += int(refused.sum())
                found.feasible &= ~refused
                found.unresolvable |= refused & failure.unresolvable
    return found


def run_scores(view: View, pod: Pod, feasible: Mask) -> dict[str, Column]:
    scored = ((name, plugin(view, pod, feasible), weight) for name, (plugin, weight) in SCORES.items())
    return {name: scores * weight for name, scores, weight in scored if scores is not None}


def choose(view: View, pod: Pod, feasible: Mask) -> str:
    rows, totals = np.flatnonzero(feasible), np.sum(list(run_scores(view, pod, feasible).values()), axis=0)
    best = rows[totals == totals.max()]
    return view.nodes[int(best[view.tie_order[best].argmax()])].name


def failure_message(view: View, found: Filtered) -> str:
    if not view.nodes:
        return "no nodes available to schedule pods"
    hopeless = int(found.unresolvable.sum())
    preemption = {
        "Preemption is not helpful for scheduling": hopeless,
        "No preemption victims found for incoming pod": len(view.nodes) - hopeless,
    }
    claims = "no new claims to deallocate, " if view.release.has(CLAIMS_POST_FILTER_SPEAKS) else ""
    return f"{_tally(view, found.reasons)} {claims}preemption: {_tally(view, preemption)}"


def _tally(view: View, reasons: dict[str, int]) -> str:
    items = sorted(f"{count} {reason}" for reason, count in reasons.items() if count)
    return f"0/{len(view.nodes)} nodes are available: {', '.join(items)}."
