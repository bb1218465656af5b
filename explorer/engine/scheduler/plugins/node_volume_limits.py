from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np

from explorer.engine.kube.objects import dig
from explorer.engine.scheduler.claims import claims_of, class_of, volume_of
from explorer.engine.scheduler.columns import LARGEST, Column
from explorer.engine.scheduler.framework import Check, Extra, Failure, Incoming, Plugin, node_added
from explorer.engine.scheduler.shapes import Resident
from explorer.engine.scheduler.view import View

_MIGRATED = {
    "awsElasticBlockStore": ("kubernetes.io/aws-ebs", "ebs.csi.aws.com"),
    "azureDisk": ("kubernetes.io/azure-disk", "disk.csi.azure.com"),
    "cinder": ("kubernetes.io/cinder", "cinder.csi.openstack.org"),
    "gcePersistentDisk": ("kubernetes.io/gce-pd", "pd.csi.storage.gke.io"),
}


def _attachments(view: View, resident: Resident) -> dict[str, set[object]]:
    """A pod's volumes, by CSI driver. An unbound claim counts for its class's provisioner."""
    found: dict[str, set[object]] = defaultdict(set)
    for claim in claims_of(view, resident.pod, resident.shape.volumes):
        if volume := volume_of(view, claim):
            in_tree = next((driver for kind, (_, driver) in _MIGRATED.items() if kind in volume.spec), "")
            found[dig(volume.spec, "csi", "driver") or in_tree].add(
                dig(volume.spec, "csi", "volumeHandle") or claim.ref
            )
        elif storage_class := class_of(view, claim):
            provisioner = storage_class.data.get("provisioner") or ""
            found[dict(_MIGRATED.values()).get(provisioner, provisioner)].add(claim.ref)
    return found


class _Limits(Check):
    reusable = False

    def __init__(self, incoming: Incoming, wanted: dict[str, set[object]], limits: dict[str, Column]) -> None:
        view, table = incoming.view, incoming.table
        self._view, self._wanted, self._limits = view, wanted, limits
        self._measures = {driver: partial(self._brings, driver) for driver in limits}
        self._others = {driver: np.zeros(table.size, np.int64) for driver in limits}
        self._new = {driver: np.full(table.size, len(wanted[driver])) for driver in limits}
        for node in {node for shape in view.index.with_volumes() for node in shape.nodes} & table.rows.keys():
            held = [_attachments(view, other) for other in view.on_node[node].values() if other.shape.volumes]
            for driver in limits:
                attached = set().union(*(each[driver] for each in held))
                self._others[driver][table.rows[node]] = len(attached - wanted[driver])
                self._new[driver][table.rows[node]] = len(wanted[driver] - attached)

    def _brings(self, driver: str, other: Resident) -> int:
        return len(_attachments(self._view, other)[driver] - self._wanted[driver])

    def failures(self, extra: Extra) -> Iterator[Failure]:
        for driver, limit in self._limits.items():
            after = self._others[driver] + extra(self._measures[driver]) + len(self._wanted[driver])
            over = (self._new[driver] > 0) & (after > limit)
            yield Failure(over, "node(s) exceed max volume count", partial(_detail, driver, after, limit), False)


def _detail(driver: str, after: Column, limit: Column, row: int) -> str:
    return f"would have {after[row]} volumes of {driver} attached, and takes {limit[row]}"


def _check(incoming: Incoming) -> Check | None:
    view, table = incoming.view, incoming.table
    if not incoming.shape.volumes or not view.objects["CSINode"]:
        return None
    wanted = _attachments(view, incoming.resident)
    limits: dict[str, Column] = defaultdict(lambda: np.full(table.size, LARGEST))
    for ref, node in view.objects["CSINode"].items():
        for driver in node.spec.get("drivers") or ():
            count = dig(driver, "allocatable", "count")
            if driver.get("name") in wanted and count is not None and ref.name in table.rows:
                limits[driver["name"]][table.rows[ref.name]] = count
    return _Limits(incoming, wanted, limits) if limits else None


PLUGIN = Plugin(
    "NodeVolumeLimits",
    _check,
    node_helps=node_added,
    departure_helps=lambda _, gone: bool(gone.volumes),
    storage_helps=True,
)
