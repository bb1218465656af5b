"""`kubectl describe node`."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from explorer.engine.intake.describe.outline import Entry, present, timestamp
from explorer.engine.kube import quantity, resources
from explorer.engine.kube.objects import Json, Ref
from explorer.engine.kube.origin import Origin
from explorer.engine.kube.pods import MIRROR_ANNOTATION

_DATE = r"\w{3}, \d+ \w{3} \d{4} [\d:]{8} [-+]\d{4}"
_CONDITION = re.compile(rf"(\S+)\s+(True|False|Unknown)(?:\s+({_DATE})\s+({_DATE})(?:\s+(\S+)(?:\s+(.*))?)?)?")
_TAINT = re.compile(r"([^=:\s]+)(?:=([^:\s]*))?:(NoSchedule|PreferNoSchedule|NoExecute)")
_SHARE = r"\s+(\S+) \(-?\d+%\S*\)"
_ROW = re.compile(rf"(\S+)\s+(\S+){_SHARE * 4}")
_TOTAL = re.compile(r"([a-z]\S*)\s+(\d\S*)(?:\s|$)")
_SYSTEM_INFO = {
    "Kernel Version": "kernelVersion",
    "OS Image": "osImage",
    "Operating System": "operatingSystem",
    "Architecture": "architecture",
    "Container Runtime Version": "containerRuntimeVersion",
    "Kubelet Version": "kubeletVersion",
}


def read(node: Entry) -> Json | None:
    capacity, allocatable = node["Capacity"].fields, node["Allocatable"].fields
    if not (capacity or allocatable):
        return None
    taints = [
        present(key=found[1], value=found[2], effect=found[3])
        for found in map(_TAINT.fullmatch, node["Taints"].lines)
        if found
    ]
    conditions = [
        present(type=found[1], status=found[2], reason=found[5], message=found[6])
        | present(lastHeartbeatTime=timestamp(found[3] or ""), lastTransitionTime=timestamp(found[4] or ""))
        for found in (_CONDITION.match(row.text) for row in node["Conditions"].children)
        if found
    ]
    info = {_SYSTEM_INFO[key]: value for key, value in node["System Info"].fields.items() if key in _SYSTEM_INFO}
    metadata = present(name=node.value, labels=node["Labels"].pairs, annotations=node["Annotations"].pairs)
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": metadata | present(creationTimestamp=timestamp(node["CreationTimestamp"].value)),
        "spec": present(taints=taints, unschedulable=node["Unschedulable"].value == "true" or None),
        "status": present(capacity=capacity, allocatable=allocatable, conditions=conditions, nodeInfo=info),
    }


class Row(NamedTuple):
    ref: Ref
    requests: dict[str, int]
    limits: dict[str, int]
    origin: Origin


class PodTable:
    """The node's `Non-terminated Pods`, and the totals below them."""

    def __init__(self, node: Entry, data: Json, file: str) -> None:
        table = node["Non-terminated Pods"]
        self.node, self.origin = node.value, Origin(file, table.line or node.line)
        self.rows = [
            Row(
                Ref("Pod", found[1], found[2]),
                _amounts({"cpu": found[3], "memory": found[5]}),
                _amounts({"cpu": found[4], "memory": found[6]}),
                Origin(file, row.line),
            )
            for row in table.descendants()
            if (found := _ROW.match(row.text))
        ]
        totals = (_TOTAL.match(row.text) for row in node["Allocated resources"].children)
        self._totals = _amounts({found[1]: found[2] for found in totals if found})
        # A pod that runs there must tolerate these.
        self._tolerations = [
            {"key": taint["key"], "operator": "Exists", "effect": "NoExecute"}
            for taint in data["spec"].get("taints", ())
            if taint["effect"] == "NoExecute"
        ]
        self.used: list[Row] = []
        self.rest: dict[str, int] = {}  # what the totals hold beyond the rows, such as GPUs
        self.holder = ""

    def pods(self, known: Mapping[Ref, Json]) -> Iterator[tuple[Json, Origin]]:
        self.used = [row for row in self.rows if row.ref not in known]
        if not self.used:
            return
        held: Counter[str] = Counter()
        for row in self.rows:
            held.update(
                resources.effective_requests(known[row.ref].get("spec", {})) if row.ref in known else row.requests
            )
        self.rest = {name: total - held[name] for name, total in self._totals.items() if total > held[name]}
        largest = max(self.used, key=lambda row: row.requests.get("memory", 0))
        self.holder = largest.ref.name
        for row in self.used:
            requests = Counter(row.requests)
            requests.update(self.rest if row is largest else {})
            yield self._pod(row, requests), row.origin

    def _pod(self, row: Row, requests: Mapping[str, int]) -> Json:
        # A total limit below the request means that only some of the containers have one.
        limits = {name: count for name, count in row.limits.items() if count and count >= requests.get(name, 0)}
        asked = {name: count for name, count in requests.items() if count or name in limits}
        container = {"name": "pod", "image": "unknown"}
        metadata: Json = {"name": row.ref.name, "namespace": row.ref.namespace}
        if row.ref.name.endswith(f"-{self.node}"):  # as a kubelet names its static pods
            metadata["annotations"] = {MIRROR_ANNOTATION: "described"}
        spec = present(
            nodeName=self.node,
            containers=[container | {"resources": present(requests=_written(asked), limits=_written(limits))}],
            tolerations=self._tolerations,
        )
        return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": {"phase": "Running"}}


def _amounts(written: dict[str, str]) -> dict[str, int]:
    amounts = {}
    for name, value in written.items():
        with suppress(quantity.QuantityError):
            amounts[name] = max(quantity.amount(name, value), 0)
    return amounts


def _written(amounts: Mapping[str, int]) -> dict[str, str]:
    return {name: quantity.written(name, count) for name, count in amounts.items()}
