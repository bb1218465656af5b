"""`kubectl describe node` and `describe pod`, read as far as they go. Their events are for `intake.paste`."""

from collections import Counter
from collections.abc import Iterator, Mapping

from explorer.engine.core.records.run import Notice
from explorer.engine.intake.describe import node, pod
from explorer.engine.intake.describe.outline import START, outlines
from explorer.engine.kube.objects import Json, Ref
from explorer.engine.kube.origin import Origin

__all__ = ["START", "Described"]

_OF_ROWS = (
    "`kubectl describe node` gives only each pod's totals: not its labels, priority, ports or owner. "
    "So affinity and spread do not see these pods, any priority preempts them, and nothing replaces them. "
    "`kubectl get pods -A -o json` has it all."
)
_OF_ZEROS = (
    "`kubectl describe node` shows no request for {count:,} of its pods. Before 1.36 kubectl prints 0 for requests "
    "that are set at pod level, so the node may have less room than this."
)
_OF_REST = "The table of {node} does not say which pods hold its {resources}; they are counted on {pod}."
_OF_PODS = (
    "`kubectl describe pod` does not show affinity, the restart, resize and preemption policies, the grace period "
    "or the scheduler's name, so the defaults are assumed. `kubectl get pod -o yaml` has it all."
)


class Described:
    def __init__(self) -> None:
        self.objects: list[tuple[Json, Origin]] = []
        self._tables: dict[str, node.PodTable] = {}

    def read(self, text: str, origin: Origin) -> Counter[str]:
        """Returns the number of each kind that the text describes. A mere fragment describes none."""
        counts: Counter[str] = Counter()
        for outline in outlines(text, origin.line):
            if data := node.read(outline) or pod.read(outline):
                self.objects.append((data, Origin(origin.file, outline.line)))
                counts[data["kind"]] += 1
                if data["kind"] == "Node":
                    table = self._tables[outline.value] = node.PodTable(outline, data, origin.file)
                    counts["Pod"] += len(table.rows)
        return counts

    def row_pods(self, known: Mapping[Ref, Json]) -> Iterator[tuple[Json, Origin]]:
        """The pods in the nodes' tables, less those of which more is `known`."""
        for table in self._tables.values():
            yield from table.pods(known)

    def notices(self) -> Iterator[Notice]:
        """What such text cannot tell. Call it after `row_pods`."""
        tables = [table for table in self._tables.values() if table.used]
        if tables:
            yield Notice(0, _OF_ROWS, origin=tables[0].origin, level="assumption")
        if zeros := [row.origin for table in tables for row in table.used if not any(row.requests.values())]:
            yield Notice(0, _OF_ZEROS.format(count=len(zeros)), origin=zeros[0], level="assumption")
        for table in tables:
            if table.rest:
                message = _OF_REST.format(node=table.node, resources=", ".join(table.rest), pod=table.holder)
                yield Notice(0, message, Ref("Node", "", table.node), table.origin)
        if pods := [origin for data, origin in self.objects if data["kind"] == "Pod"]:
            yield Notice(0, _OF_PODS, origin=pods[0], level="assumption")
