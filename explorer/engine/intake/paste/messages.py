"""Kubernetes' failure messages, in the wording of any release, wherever they stand in a text."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from explorer.engine.kube.objects import Json


class Sighting(NamedTuple):
    code: str
    facts: Json = {}
    subject: str = ""
    clues: Json = {}


Reader = Callable[[re.Match[str], str], Sighting]  # given the match, and the text just before it

_NUMBER = r"(-?\d{1,19})"
_RESOURCE = r"([\w./-]+)"
_REST = r"[^\n]*"
_NATIVE = ("cpu", "memory", "pods", "ephemeral-storage")
# A wrapped line goes on until a full stop; a line that starts like another record is no part of it.
_NEW_RECORD = r"[ \t]*(?:\n|$|```|(?:Warning|Normal)\s|\d+[smhd]\w*\s|(?:- )?\"?\w+\"?:\s|[$#] )"
_SENTENCE = rf"(?:(?!\.(?:[\s.\"'`]|$))(?:[^\n]|\n(?!{_NEW_RECORD}))){{1,4000}}\.?"


def resource_code(resource: str) -> str:
    """Reports spell it `OutOfCpu` too; the kubelet never does."""
    return "OutOf" + (resource.lower() if resource.lower() in _NATIVE else resource)


def _shortage(found: re.Match[str], before: str) -> Sighting:
    amounts = dict(zip(("requested", "used", "capacity"), found.groups()[2:], strict=True))
    if not amounts["capacity"]:  # a terminal may have broken the line inside a word or a number
        joined = re.sub(r"\s", "", found.string[found.end(2) : found.end(2) + 120].replace("\n", "", 1).split("\n")[0])
        if whole := re.match(rf",requested:{_NUMBER},used:{_NUMBER},capacity:{_NUMBER}", joined):
            amounts = dict(zip(amounts, whole.groups(), strict=True))
    facts: Json = {"resource": found[2]} | {name: int(value) for name, value in amounts.items() if value}
    # A deferred resize has the same words, after its own reason, or before it in a condition.
    after = re.split(r"\n\s*(?:-|\}|\n)", found.string[found.end() : found.end() + 200])[0]
    if re.search(r"Pod resize |ResizeDeferred", before.rpartition("\n")[2]) or re.search(
        r"(?i)reason\W+Deferred|PodResizePending", after + re.split(r"\n\s*(?:-|\{|\n)", before)[-1]
    ):
        return Sighting("ResizeDeferred", facts)
    return Sighting(resource_code(found[2]), facts, clues={"oldWording": True} if found[1] == "Pod " else {})


def _no_node(found: re.Match[str], _: str) -> Sighting:
    nodes, listed = int(found[1]), " ".join(found[2].split())
    listed = re.split(r" ?(?:no new claims|preemption:)|\" [\w.]+=|\",|\"$", listed)[0].rstrip(".'\"`, ")
    items = [re.fullmatch(r"(?:(\d{1,9}) )?(.+)", item) for item in re.split(r", (?=\d+ )", listed)]
    reasons = {item[2]: int(item[1] or nodes) for item in items if item}
    return Sighting("FailedScheduling", {"nodes": nodes, "reasons": reasons})


def _no_node_of_old(found: re.Match[str], _: str) -> Sighting:
    counted = re.findall(r"([^,()]+?)\s*\((\d{1,9})\)", found[1])
    return Sighting("FailedScheduling", {"reasons": {" ".join(name.split()): int(count) for name, count in counted}})


def _probe(found: re.Match[str], _: str) -> Sighting:
    return Sighting("Unhealthy", {"probe": found[1].lower()}, found[1].lower())


def _named(code: str, *facts: str) -> Reader:
    """The pattern's groups are these facts, in order."""

    def read(found: re.Match[str], _: str) -> Sighting:
        known = {name: value for name, value in zip(facts, found.groups(), strict=False) if value}
        return Sighting(code, known, known.get("container", ""))

    return read


def _infeasible(found: re.Match[str], _: str) -> Sighting:
    return Sighting("ResizeInfeasible", {"resource": found[1], "requested": int(found[2]), "capacity": int(found[3])})


_REJECTED = r"(?:Pod was rejected: |Pod )?"
_OBJECT = r"\"([^\"\n]*)\""
# A space in a pattern stands for any white space, line breaks included. Earlier patterns claim their text first.
_SIGNATURES: list[tuple[str, Reader]] = [
    (
        rf"(Pod was rejected: |Pod )?Node didn't have enough resource: {_RESOURCE}"
        rf"(?:, requested: {_NUMBER}(?:, used: {_NUMBER}(?:, capacity: {_NUMBER})?)?)?",
        _shortage,
    ),
    (rf"Node didn't have enough capacity: {_RESOURCE}, requested: {_NUMBER}, capacity: {_NUMBER}", _infeasible),
    (
        rf"(?:Resize is infeasible for|In-place resize of containers with swap|Pod resize Infeasible(?!{_REST}capac))"
        + _REST,
        _named("ResizeInfeasible"),
    ),
    (r"0/(\d{1,9}) nodes are (?:available|unavailable): (SENTENCE)", _no_node),
    (r"No nodes are available that match all of the (?:following )?predicates:+ (SENTENCE)", _no_node_of_old),
    (r"no nodes available to schedule pods", lambda *_: Sighting("FailedScheduling", {"nodes": 0, "reasons": {}})),
    (rf"(Liveness|Readiness|Startup) probe (?:failed|errored){_REST}", _probe),
    (r"Container \S+ failed (liveness|startup) probe(?:, will be restarted)?", _probe),
    (
        rf"[Bb]ack-off (?:\S+ )?restarting failed container(?:(?:=| (?=\S+ in pod))([\w-]+){_REST})?",
        _named("CrashLoopBackOff", "container"),
    ),
    (rf"The node was low on resource: \[?([\w-]+){_REST}", _named("Evicted", "resource")),
    (rf"{_REJECTED}The node had condition: \[(\w+){_REST}", _named("Evicted", "condition")),
    (
        rf"(?:Pod ephemeral local storage usage exceeds|Container \S+ exceeded its local ephemeral"
        rf"|Usage of EmptyDir){_REST}",
        lambda *_: Sighting("Evicted", {"resource": "ephemeral-storage"}),
    ),
    (rf"Preempted by (?:a )?(?:pod )?(?:\S+ )?on node {_RESOURCE}", _named("Preempted", "node")),
    (r"Preempted in order to admit critical pod", _named("Preempting")),
    (
        rf"{_REJECTED}Predicate (NodeAffinity|NodePorts|TaintToleration|MatchNodeSelector|PodFitsHostPorts)"
        rf" failed{_REST}",
        lambda found, _: Sighting(
            {"MatchNodeSelector": "NodeAffinity", "PodFitsHostPorts": "NodePorts"}.get(found[1], found[1])
        ),
    ),
    (
        rf"{_REJECTED}(?:Allocate failed due to|Update plugin resources failed due to) "
        rf"(?:[^\"]{{1,600}}?which is unexpected|{_REST})",
        _named("UnexpectedAdmissionError"),
    ),
    (
        rf"Unexpected error while attempting to recover from admission failure{_REST}",
        _named("UnexpectedAdmissionError"),
    ),
    (rf"{_REJECTED}Pod requires node features that are not available{_REST}", _named("PodFeatureUnsupported")),
    (r"Failed to admit pod as the OS field doesn't match node OS", _named("PodOSNotSupported")),
    (r"Pod was active on the node longer than the specified deadline", _named("DeadlineExceeded")),
    (rf"(?:The )?([A-Z]\w+)(?:\.[\w.]+)? {_OBJECT} is invalid: {_REST}", _named("Invalid", "kind", "name")),
    (rf"(?:pod updates may not change fields other than|Pod QOS Class may not change){_REST}", _named("Invalid")),
    (rf"\b([a-z]+?)s(?:\.[\w.]+)? {_OBJECT} is forbidden: (?!User ){_REST}", _named("Forbidden", "kind", "name")),
    (rf"(?:exceeded quota: |failed quota: |violates PodSecurity \"){_REST}", _named("Forbidden")),
    (rf"(?:\w+ in version \"\w+\" cannot be handled as|strict decoding error: ){_REST}", _named("BadRequest")),
    (rf"\(NotFound\): (?:[^\n]*: )?([a-z]+?)s(?:\.[\w.]+)? {_OBJECT} not found", _named("NotFound", "kind", "name")),
    (rf"\b([a-z]+?)s(?:\.[\w.]+)? {_OBJECT} already exists", _named("AlreadyExists", "kind", "name")),
    (rf"(deployment) {_OBJECT} exceeded its progress deadline", _named("ProgressDeadlineExceeded", "kind", "name")),
    (rf"ReplicaSet {_OBJECT} has timed out progressing", _named("ProgressDeadlineExceeded")),
    (r"Cannot evict pod as it would violate the pod's disruption budget", _named("DrainBlocked")),
    (r"Job has reached the specified backoff limit", _named("BackoffLimitExceeded")),
    (rf"[Bb]ack-off pulling image {_OBJECT}", _named("ImagePullBackOff", "image")),
    (rf"Failed to pull image {_OBJECT}{_REST}", _named("ErrImagePull", "image")),
    (
        rf"(?:MountVolume\.\w+ failed for volume|Unable to (?:attach or )?mount volumes){_REST}",
        _named("FailedMount"),
    ),
    (rf"(?:AttachVolume\.Attach failed|Multi-Attach error) for volume{_REST}", _named("FailedAttachVolume")),
    (rf"Failed (?:to )?create pod sandbox{_REST}", _named("FailedCreatePodSandBox")),
    (
        rf"Error: (?:(?:secret|configmap)s? \"[^\"\n]*\" not found|couldn't find key "
        rf"|container has runAsNonRoot){_REST}",
        _named("CreateContainerConfigError"),
    ),
    (r"The container could not be located when the pod was (?:terminated|deleted)", _named("ContainerStatusUnknown")),
    (
        r"Pod was terminated in response to imminent node shutdown|Pod was rejected as the node is shutting down"
        r"|Node is shutting, evicting pods",
        _named("NodeShutdown"),
    ),
]
SIGNATURES = [
    (re.compile(pattern.replace(" ", r"\s+").replace("SENTENCE", _SENTENCE)), read) for pattern, read in _SIGNATURES
]

# Reasons that mean one thing wherever they stand, and those that are ordinary words outside a reason's place.
DISTINCT_REASONS = (
    "OOMKilled|CrashLoopBackOff|ImagePullBackOff|ErrImagePull|ErrImageNeverPull|InvalidImageName|FailedScheduling"
    "|CreateContainerConfigError|FailedMount|FailedAttachVolume|FailedCreatePodSandBox|ContainerStatusUnknown"
    "|UnexpectedAdmissionError|NodeShutdown|ResizeDeferred|ResizeInfeasible|PodFeatureUnsupported|PodOSNotSupported"
    "|ProgressDeadlineExceeded|BackoffLimitExceeded"
)
PLAIN_REASONS = "Evicted|Preempted|Preempting|NodeAffinity|NodePorts|TaintToleration|DeadlineExceeded|Error|Shutdown"
OUT_OF = r"(?i:OutOf(?:cpu|memory|pods|ephemeral-storage))|OutOf(?:hugepages-\w+|[\w.-]+\.[a-z]+/[\w.-]*\w)"
_ALIASES = {"Shutdown": "NodeShutdown", "Unschedulable": "FailedScheduling", "MatchNodeSelector": "NodeAffinity"}
_KNOWN = {name.lower(): name for name in f"{DISTINCT_REASONS}|{PLAIN_REASONS}".split("|")}


def reason_code(reason: str) -> str | None:
    """The code for a status's or an event's reason, if it names a failure that we explain."""
    if re.fullmatch(OUT_OF, reason):
        return resource_code(reason[len("OutOf") :])
    return _ALIASES.get(reason) or _KNOWN.get(reason.lower())


def sightings(text: str) -> Iterator[tuple[re.Match[str], Sighting]]:
    claimed = bytearray(len(text))
    for pattern, read in SIGNATURES:
        for found in pattern.finditer(text):
            if not claimed[found.start()] and not re.search(
                r"preemption:\s+$", text[max(found.start() - 30, 0) : found.start()]
            ):
                claimed[found.start() : found.end()] = b"\1" * (found.end() - found.start())
                yield found, read(found, text[max(found.start() - 300, 0) : found.start()])
