"""Pods as `kubectl get -o json` shows them, and statuses read back from that form."""

from typing import Any

from explorer.engine.kube import times
from explorer.engine.kube.objects import Json
from explorer.engine.kube.pods import Condition, ContainerState, ContainerStatus, Pod, PodStatus

_OWNER_API = {"Node": "v1", "ReplicationController": "v1", "Job": "batch/v1"}
_STATUS_FIELDS = {"phase", "conditions", "containerStatuses", "initContainerStatuses", "startTime", "reason"}
_STATUS_FIELDS |= {"message", "nominatedNodeName"}


def _present(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value not in (None, "", [], {})}


def _stamp(at: int | None, epoch: int) -> str | None:
    return None if at is None else times.timestamp(epoch + at)


def pod_json(pod: Pod, epoch: int, owner_uid: str = "") -> Json:
    metadata = {"name": pod.name, "namespace": pod.namespace, "uid": pod.uid, "labels": pod.labels}
    metadata |= {"creationTimestamp": times.timestamp(epoch + pod.created)}
    extra: Json = {"generation": pod.generation or None}
    if pod.owner and not pod.metadata.get("ownerReferences"):
        owner = {"apiVersion": _OWNER_API.get(pod.owner.kind, "apps/v1"), "kind": pod.owner.kind}
        extra["ownerReferences"] = [_present(owner | {"name": pod.owner.name, "uid": owner_uid, "controller": True})]
    if pod.deletion:
        extra["deletionTimestamp"] = _stamp(pod.deletion.requested + pod.deletion.grace * times.SECOND, epoch)
        extra["deletionGracePeriodSeconds"] = pod.deletion.grace
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": _present(pod.metadata | metadata | extra),
        "spec": pod.spec.data | _present({"nodeName": pod.node}),
        "status": _status_json(pod, epoch),
    }


def _status_json(pod: Pod, epoch: int) -> Json:
    status, spec = pod.status, pod.spec
    images = {container.get("name"): container.get("image") for container in spec.init_containers + spec.containers}
    fields = {
        "phase": status.phase,
        "reason": status.reason,
        "message": status.message,
        "conditions": [_condition_json(condition, epoch) for condition in status.conditions],
        "initContainerStatuses": [_container_json(each, images, epoch) for each in status.init_containers],
        "containerStatuses": [_container_json(each, images, epoch) for each in status.containers],
        "nominatedNodeName": status.nominated_node,
        "startTime": _stamp(status.start_time, epoch),
        "qosClass": spec.qos,
    }
    return _present(fields | (status.extra or {}))


def _condition_json(condition: Condition, epoch: int) -> Json:
    fields = {"type": condition.type, "status": condition.status, "reason": condition.reason}
    timed = {"message": condition.message, "lastTransitionTime": _stamp(condition.since, epoch)}
    return _present(fields | timed | (condition.extra or {}))


def _container_json(status: ContainerStatus, images: dict[Any, Any], epoch: int) -> Json:
    fields = {
        "name": status.name,
        "image": images.get(status.name),
        "state": _state_json(status.state, epoch),
        "lastState": _state_json(status.last_state, epoch) if status.last_state else {},
        "started": status.started,
        "ready": status.ready,
        "restartCount": status.restart_count,
    }
    applied = {} if status.resources is None else {"resources": status.resources}
    return fields | applied | _present({"allocatedResources": status.allocated})


def _state_json(state: ContainerState, epoch: int) -> Json:
    fields = {"reason": state.reason, "message": state.message, "exitCode": state.exit_code}
    moments = {"startedAt": _stamp(state.started_at, epoch), "finishedAt": _stamp(state.finished_at, epoch)}
    return {state.kind: _present(fields | moments)}


def moment(value: object, epoch: int) -> int | None:
    """A recorded timestamp on the run's clock, where the past is negative."""
    unix = times.parse_timestamp(value)
    return None if unix is None else unix - epoch


def read_status(status: Json, epoch: int) -> PodStatus:
    phase = status.get("phase") or "Pending"
    conditions = tuple(
        Condition(
            each.get("type") or "",
            each.get("status") or "Unknown",
            moment(each.get("lastTransitionTime"), epoch) or 0,
            each.get("reason") or "",
            each.get("message") or "",
        )
        for each in status.get("conditions") or ()
    )
    if phase == "Running" and not conditions:
        kinds = ("Initialized", "Ready", "ContainersReady", "PodScheduled")
        conditions = tuple(Condition(kind, "True", 0) for kind in kinds)
    return PodStatus(
        phase,
        conditions,
        tuple(_read_container(each, epoch) for each in status.get("containerStatuses") or ()),
        tuple(_read_container(each, epoch) for each in status.get("initContainerStatuses") or ()),
        moment(status.get("startTime"), epoch),
        status.get("reason") or "",
        status.get("message") or "",
        status.get("nominatedNodeName") or "",
        {key: value for key, value in status.items() if key not in _STATUS_FIELDS} or None,
    )


def _read_container(status: Json, epoch: int) -> ContainerStatus:
    state = _read_state(status.get("state"), epoch) or ContainerState("waiting")
    return ContainerStatus(
        status.get("name") or "",
        state,
        bool(status.get("started", state.kind == "running")),
        bool(status.get("ready")),
        status.get("restartCount") or 0,
        _read_state(status.get("lastState"), epoch),
        status.get("resources"),
        status.get("allocatedResources"),
    )


def _read_state(state: Json | None, epoch: int) -> ContainerState | None:
    for kind, fields in (state or {}).items():
        if fields is not None:
            started, finished = moment(fields.get("startedAt"), epoch), moment(fields.get("finishedAt"), epoch)
            reason, message = fields.get("reason") or "", fields.get("message") or ""
            return ContainerState(kind, reason, started, finished, fields.get("exitCode"), message)
    return None
