"""Which custom resources bear on pods. None has a schema here, so a kind is known by its name or by its fields."""

from collections.abc import Iterator
from typing import Any

from explorer.engine.kube.objects import Json
from explorer.engine.kube.origin import Path

# Kinds that make, change or hold back pods, or add nodes, though their own fields need not show it.
_KNOWN = {"Alertmanager", "Application", "ApplicationSet", "Assign", "Cluster", "ClusterPolicy", "ClusterQueue"}
_KNOWN |= {"CronWorkflow", "DeschedulerPolicy", "Gateway", "HelmChart", "HelmRelease", "InferenceService"}
_KNOWN |= {"Instrumentation", "IstioOperator", "JobSet", "Kafka", "Kustomization", "MachineDeployment", "MachineSet"}
_KNOWN |= {"NodePool", "OpenTelemetryCollector", "PipelineRun", "PodGroup", "Prometheus", "Provisioner", "Rollout"}
_KNOWN |= {"ScaledJob", "ScaledObject", "TaskRun", "VerticalPodAutoscaler", "VirtualMachine", "Workflow"}
_POD_FIELDS = ("containers", "container", "podTemplate", "podSpec", "replicas", "instances", "image", "nodeSets")


def bearing_on_pods(data: Json) -> Path | None:
    """The field that shows it, if there is a sign that it has any."""
    return next(_pod_fields(data.get("spec"), ("spec",)), ("spec",) if data.get("kind") in _KNOWN else None)


def _pod_fields(value: Any, path: Path) -> Iterator[Path]:
    if isinstance(value, dict):
        yield from (
            (*path, key)
            for key in _POD_FIELDS
            if value.get(key) and (key != "container" or isinstance(value[key], dict))
        )
    for key, child in value.items() if isinstance(value, dict) else enumerate(value if isinstance(value, list) else ()):
        if len(path) < 8:
            yield from _pod_fields(child, (*path, key))
