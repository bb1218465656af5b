"""Defaults, as pkg/apis/core/v1/defaults.go sets them. The user's objects are never changed in place."""

from explorer.engine.kube import quantity, resources
from explorer.engine.kube.objects import Json

GROUPS = ("initContainers", "containers")
_POD: Json = {
    "dnsPolicy": "ClusterFirst",
    "restartPolicy": "Always",
    "schedulerName": "default-scheduler",
    "securityContext": {},
    "terminationGracePeriodSeconds": 30,
}
_PROBE = {"timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3}


def resource_list(given: Json | None) -> Json:
    return {name: quantity.parse(value).text for name, value in (given or {}).items()}


def _requirements(given: Json | None) -> Json:
    return {key: resource_list(given[key]) for key in ("limits", "requests") if given and given.get(key)}


def template_spec(given: Json) -> Json:
    """The defaults that a workload's template gets too."""
    spec = _POD | {key: value for key, value in given.items() if value is not None}
    for group in GROUPS:
        if group in spec:
            spec[group] = [_container(container) for container in spec[group]]
    if "overhead" in spec:
        spec["overhead"] = resource_list(spec["overhead"])
    if "resources" in spec:
        spec["resources"] = _requirements(spec["resources"])
    return spec


def pod_spec(given: Json) -> Json:
    spec = template_spec(given)
    spec.setdefault("enableServiceLinks", True)
    for group in GROUPS:
        for container in spec.get(group, ()):
            if "limits" in (needs := container["resources"]):
                needs["requests"] = needs["limits"] | needs.get("requests", {})
            if spec.get("hostNetwork"):
                for port in container.get("ports") or ():
                    port["hostPort"] = port.get("hostPort") or port.get("containerPort")
    if "limits" in (pod_level := spec.get("resources", {})):
        summed = resources.aggregate(spec, lambda container: resources.declared(container, "requests"))
        lifted = {name: quantity.written(name, summed[name]) for name in ("cpu", "memory") if name in summed}
        pod_level["requests"] = pod_level["limits"] | lifted | pod_level.get("requests", {})
    return spec


def _container(given: Json) -> Json:
    container = given | {"resources": _requirements(given.get("resources"))}
    if given.get("ports"):
        container["ports"] = [{"protocol": "TCP"} | port for port in given["ports"]]
    for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
        if given.get(probe):
            container[probe] = given[probe] | {key: given[probe].get(key) or value for key, value in _PROBE.items()}
    return container


def node(given: Json) -> Json:
    status = given.get("status") or {}
    capacity, allocatable = resource_list(status.get("capacity")), resource_list(status.get("allocatable"))
    slots = {"pods": allocatable.get("pods") or capacity.get("pods") or "110"}
    conditions = status.get("conditions") or []
    if not any(condition.get("type") == "Ready" for condition in conditions):
        conditions = [*conditions, {"type": "Ready", "status": "True", "reason": "KubeletReady"}]
    sizes = {"capacity": slots | (capacity or allocatable), "allocatable": slots | (allocatable or capacity)}
    return given | {"spec": given.get("spec") or {}, "status": status | sizes | {"conditions": conditions}}
