"""`kubectl describe pod`."""

import re
from collections.abc import Iterator

from explorer.engine.intake.describe.outline import Entry, present, timestamp
from explorer.engine.kube.objects import Json

_PHASES = ("Pending", "Running", "Succeeded", "Failed", "Unknown")
_OWNER_API = {"Node": "v1", "ReplicationController": "v1", "Job": "batch/v1"}
_TOLERATION = re.compile(r"([^=:\s]*)(?:=([^:\s]*))?(?::(\w+))?( op=Exists)?(?: for (-?[0-9]{1,12})s)?")
_PORT = re.compile(r"([0-9]{1,5})/(TCP|UDP|SCTP)(?: \(([\w-]+)\))?")
_PROBE = re.compile(
    r"(\S+) (.*?) ?delay=(\d{1,9})s timeout=(\d{1,9})s period=(\d{1,9})s "
    r"#success(?:Threshold)?=(\d{1,9}) #failure(?:Threshold)?=(\d{1,9})"
)
_PROBE_FIELDS = ("initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold")
_ADDRESS = re.compile(r"(?:(https?)://)?\S*?:([\w-]{1,15})(\S*)")
_SPREAD = re.compile(r"(\S+):(\w+) when max skew (\d{1,9}) is exceeded(?: for selector (.*))?")
_REQUIREMENT = re.compile(r"(!?)([\w./-]+)(?:(!?=)([\w.-]*)| (in|notin) \(([^)]*)\))?")
_FAILED_SCHEDULING = re.compile(r"Warning\s+FailedScheduling\s.*?(0/\d+ nodes .*|no nodes .*)")


def read(pod: Entry) -> Json | None:
    containers = [each for each in pod["Containers"].children if each.key and each["Image"].value]
    if not containers:
        return None
    inits = [each for each in pod["Init Containers"].children if each.key and each["Image"].value]
    node, written = pod["Node"].value.partition("/")[0], pod["Status"].value.partition(" ")[0]
    phase = written if written in _PHASES else "Running" if node else "Pending"
    started = timestamp(pod["Start Time"].value)
    owner_kind, _, owner = pod["Controlled By"].value.partition("/")
    reference = {"apiVersion": _OWNER_API.get(owner_kind, "apps/v1"), "kind": owner_kind, "name": owner}
    metadata = present(
        name=pod.value,
        namespace=pod["Namespace"].value,
        labels=pod["Labels"].pairs,
        annotations=pod["Annotations"].pairs,
        creationTimestamp=started,
        deletionTimestamp=started if written == "Terminating" else None,
        ownerReferences=[reference | {"controller": True}] if owner else None,
    )
    # Only a sidecar still runs once the other containers have started.
    sidecar = {"restartPolicy": "Always"} if phase == "Running" else {}
    spec = present(
        nodeName=node,
        priority=pod["Priority"].number,
        priorityClassName=pod["Priority Class Name"].value,
        runtimeClassName=pod["Runtime Class Name"].value,
        serviceAccountName=pod["Service Account"].value,
        restartPolicy="Never" if owner_kind == "Job" else None,
        resources=_resources(pod["Resources"]),
        initContainers=[_container(each) | (sidecar if each["State"].value == "Running" else {}) for each in inits],
        containers=[_container(each) for each in containers],
        volumes=[*_volumes(pod["Volumes"])],
        nodeSelector=pod["Node-Selectors"].pairs,
        tolerations=[*_tolerations(pod["Tolerations"])],
        topologySpreadConstraints=[*_spread(pod["Topology Spread Constraints"])],
    )
    status = present(
        phase=phase,
        reason=pod["Reason"].value,
        message=pod["Message"].value,
        startTime=started,
        nominatedNodeName=pod["NominatedNodeName"].value,
        conditions=[*_conditions(pod)],
        initContainerStatuses=[_status(each) for each in inits if each["State"]],
        containerStatuses=[_status(each) for each in containers if each["State"]],
    )
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": status}


def _resources(holder: Entry) -> Json:
    return present(limits=holder["Limits"].fields, requests=holder["Requests"].fields)


def _container(container: Entry) -> Json:
    hosts = _PORT.findall(container["Host Port"].value or container["Host Ports"].value)
    ports = [
        present(containerPort=int(port), protocol=protocol, name=name)
        | present(hostPort=int(hosts[index][0]) or None if index < len(hosts) else None)
        for index, (port, protocol, name) in enumerate(
            _PORT.findall(container["Port"].value or container["Ports"].value)
        )
    ]
    probes = {f"{kind.lower()}Probe": _probe(container[kind].value) for kind in ("Liveness", "Readiness", "Startup")}
    return present(
        name=container.key, image=container["Image"].value, ports=ports, resources=_resources(container), **probes
    )


def _probe(text: str) -> Json | None:
    found = _PROBE.match(text)
    if not found:
        return None
    probe: Json = dict(zip(_PROBE_FIELDS, map(int, found.groups()[2:]), strict=True))
    address = _ADDRESS.search(found[2])
    if found[1] == "exec" or not address:
        return probe | {"exec": {"command": found[2].strip("[]").split()}}
    port = int(address[2]) if address[2].isdecimal() else address[2]
    if found[1] == "http-get":
        return probe | {"httpGet": present(port=port, path=address[3], scheme=(address[1] or "http").upper())}
    return probe | {"grpc" if found[1] == "grpc" else "tcpSocket": {"port": port}}


def _status(container: Entry) -> Json:
    return present(
        name=container.key,
        image=container["Image"].value,
        state=_state(container["State"]),
        lastState=_state(container["Last State"]),
        ready=container["Ready"].value == "True",
        restartCount=container["Restart Count"].number or 0,
    )


def _state(state: Entry) -> Json:
    fields = present(
        reason=state["Reason"].value,
        message=state["Message"].value,
        exitCode=state["Exit Code"].number,
        startedAt=timestamp(state["Started"].value),
        finishedAt=timestamp(state["Finished"].value),
    )
    return {state.value.lower(): fields} if state.value in ("Running", "Waiting", "Terminated") else {}


def _conditions(pod: Entry) -> Iterator[Json]:
    # `describe` leaves out a condition's message, but the scheduler's event has the same one.
    failures = [found[1] for row in pod["Events"].descendants() if (found := _FAILED_SCHEDULING.match(row.text))]
    for row in pod["Conditions"].children:
        match row.text.split():
            case ["PodScheduled", "False"] if failures:
                yield {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": failures[-1]}
            case [kind, "True" | "False" | "Unknown" as status]:
                yield {"type": kind, "status": status}


def _volumes(volumes: Entry) -> Iterator[Json]:
    for volume in volumes.children:
        match volume["Type"].value.partition(" ")[0]:
            case "PersistentVolumeClaim":
                yield {"name": volume.key, "persistentVolumeClaim": {"claimName": volume["ClaimName"].value}}
            case "EmptyDir":
                settings = present(medium=volume["Medium"].value, sizeLimit=volume["SizeLimit"].value)
                yield {"name": volume.key, "emptyDir": settings}
            case "HostPath":
                yield {"name": volume.key, "hostPath": {"path": volume["Path"].value}}


def _tolerations(tolerations: Entry) -> Iterator[Json]:
    for line in tolerations.lines:
        if found := _TOLERATION.fullmatch(" op=Exists" if line == "op=Exists" else line):
            key, value, effect, exists, seconds = found.groups()
            # Before 1.19 kubectl did not print the operator.
            operator = "Exists" if exists or not value else "Equal"
            yield present(
                key=key, operator=operator, value=value, effect=effect, tolerationSeconds=seconds and int(seconds)
            )


def _spread(constraints: Entry) -> Iterator[Json]:
    for found in filter(None, map(_SPREAD.fullmatch, constraints.lines)):
        selector = {"matchExpressions": [_requirement(*each) for each in _REQUIREMENT.findall(found[4] or "")]}
        fields = {"topologyKey": found[1], "whenUnsatisfiable": found[2], "maxSkew": int(found[3])}
        yield fields | ({"labelSelector": selector} if found[4] else {})


def _requirement(negated: str, key: str, sign: str, value: str, word: str, values: str) -> Json:
    if not (sign or word):
        return {"key": key, "operator": "DoesNotExist" if negated else "Exists"}
    operator = "In" if sign == "=" or word == "in" else "NotIn"
    return {"key": key, "operator": operator, "values": values.split(",") if word else [value]}
