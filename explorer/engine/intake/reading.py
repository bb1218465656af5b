"""Puts the files' objects together as one input."""

from collections import Counter

from explorer.engine.core.errors import InputError
from explorer.engine.core.inputs import Document, Input
from explorer.engine.core.journal import Record
from explorer.engine.core.limits import Limits
from explorer.engine.core.records.run import Notice
from explorer.engine.core.scenario import Scenario
from explorer.engine.intake.kinds import CREATION_ORDER
from explorer.engine.intake.manifests import read_objects
from explorer.engine.intake.scenario import read_scenario
from explorer.engine.intake.sources import Sources
from explorer.engine.kube import times, versions
from explorer.engine.kube.gates import NEWEST
from explorer.engine.kube.objects import CLUSTER_SCOPED, Json, Ref, dig
from explorer.engine.kube.origin import Origin


def read(sources: Sources, limits: Limits, namespace: str | None = None) -> Input:
    """`namespace` is for objects that name none, and goes before the Scenario's."""
    objects = list(read_objects(sources))
    if not objects:
        raise InputError(next(iter(sources.files), None), 1, "the input is empty; give Nodes, and Pods or workloads")
    scenarios = [(data, origin) for data, origin in objects if data["kind"] == "Scenario"]
    if len(scenarios) > 1:
        raise sources.error(scenarios[1][1], "there is more than one Scenario; keep one")
    scenario = read_scenario(sources, *scenarios[0]) if scenarios else Scenario()
    documents = [
        document(data, origin, place, namespace or scenario.namespace)
        for place, (data, origin) in enumerate(objects)
        if data["kind"] in CREATION_ORDER
    ]
    documents.sort(key=lambda each: CREATION_ORDER[each.ref.kind])
    nodes = [each for each in documents if each.ref.kind == "Node"]
    if len(nodes) > limits.nodes:
        raise InputError(None, None, f"the input has more than {limits.nodes:,} nodes, which is the limit")

    records: list[Record] = []
    skipped = Counter(data["kind"] for data, _ in objects if data["kind"] not in (*CREATION_ORDER, "Scenario"))
    if skipped:
        kinds = ", ".join(f"{count} {kind}" for kind, count in skipped.most_common())
        records.append(Notice(0, f"Skipped what cannot change a pod's fate: {kinds}."))
    release = _release(scenario, nodes, records)
    origin = scenarios[0][1].child("spec") if scenarios else None
    return Input(documents, scenario, origin, release, _epoch(documents), records)


def document(data: Json, origin: Origin | None, place: int, namespace: str) -> Document:
    kind = data["kind"]
    namespace = "" if kind in CLUSTER_SCOPED else str(dig(data, "metadata", "namespace") or namespace)
    running = kind == "Pod" and dig(data, "spec", "nodeName") and dig(data, "status", "phase")
    snapshot = bool(running or dig(data, "metadata", "uid") or dig(data, "metadata", "resourceVersion"))
    return Document(Ref(kind, namespace, str(dig(data, "metadata", "name") or "")), data, origin, place, snapshot)


def _release(scenario: Scenario, nodes: list[Document], records: list[Record]) -> versions.Release:
    kubelets = (versions.parse_minor(dig(node.data, "status", "nodeInfo", "kubeletVersion")) for node in nodes)
    asked = versions.parse_minor(scenario.kubernetes_version) or max(filter(None, kubelets), default=NEWEST)
    release = versions.Release(versions.nearest_supported(asked), scenario.feature_gates)
    if release.minor != asked:
        message = f"Kubernetes 1.{asked} is modelled as {release}, the nearest supported version."
        records.append(Notice(0, message, level="assumption"))
    for gate in scenario.feature_gates:
        if not release.can_set(gate):
            message = f"The feature gate {gate} cannot be set in our model of {release}, and has no effect."
            records.append(Notice(0, message, level="warning"))
    return release


def _epoch(documents: list[Document]) -> int:
    stamps = []
    for each in documents:
        stamps.append(dig(each.data, "metadata", "creationTimestamp"))
        for condition in dig(each.data, "status", "conditions") or ():
            stamps += dig(condition, "lastTransitionTime"), dig(condition, "lastHeartbeatTime")
    newest = max(filter(None, map(times.parse_timestamp, filter(None, stamps))), default=None)
    return times.DEFAULT_EPOCH if newest is None else newest + times.SECOND
