"""Rebuilds the scheduler's view at each attempt from the journal, and asks the plugins again."""

from collections.abc import Iterator
from heapq import merge
from operator import attrgetter

import numpy as np
from msgspec.structs import replace

from explorer.engine.core.records.run import ObjectChange, PodChange
from explorer.engine.core.records.scheduler import Attempt
from explorer.engine.kube.objects import Json
from explorer.engine.kube.pods import Pod
from explorer.engine.reports.history import History
from explorer.engine.scheduler import cycle
from explorer.engine.scheduler.view import View

SCORED_NODES = 100


def scheduling(history: History) -> list[Json]:
    """The Result's `scheduling`."""
    entries: list[Json] = [
        {"at": attempt.at / 1000, "pod": attempt.pod, "node": attempt.node or None}
        for attempt in history.journal.of(Attempt)
    ]
    if len(history.nodes) <= SCORED_NODES:
        for entry, (view, pod) in zip(entries, _views(history), strict=True):
            feasible = cycle.run_filters(view, pod).feasible
            scores = cycle.run_scores(view, pod, feasible)
            entry["scores"] = {
                view.nodes[row].name: {plugin: int(column[index]) for plugin, column in scores.items()}
                for index, row in enumerate(np.flatnonzero(feasible))
            }
    return entries


def _views(history: History) -> Iterator[tuple[View, Pod]]:
    journal, view = history.journal, View(history.release, history.scenario.seed)
    streams: tuple[list[PodChange], list[ObjectChange]] = journal.of(PodChange), journal.of(ObjectChange)
    changes = merge(*streams, key=attrgetter("revision"))
    change = next(changes, None)
    for attempt in journal.of(Attempt):
        while isinstance(change, PodChange | ObjectChange) and change.revision <= attempt.seen:
            if isinstance(change, PodChange):
                view.set_pod(change.pod, present=not change.removed and not change.pod.finished)
            elif change.object.kind == "Node":
                view.set_node(change.object.name, None if change.removed else change.object)
            change = next(changes, None)
        pod = history.lives[attempt.uid].at(attempt.at)
        yield view, pod
        view.set_pod(replace(pod, node=attempt.node), present=True)
