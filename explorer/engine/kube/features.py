"""Node declared features (KEP-5328; k8s.io/component-helpers/nodedeclaredfeatures).

A kubelet lists its features once, at start. Everyone else infers what a pod or an update needs, and compares.
Adding a feature takes one entry in `REGISTRY`. The container runtime is taken to support whatever a gate turns on.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

from explorer.engine.kube.objects import Json, Object, dig
from explorer.engine.kube.podspec import PodSpec
from explorer.engine.kube.quantity import amount
from explorer.engine.kube.resources import Amounts, declared, is_sidecar
from explorer.engine.kube.switches.resources import GUARANTEED_CPU_RESIZE_FEATURE
from explorer.engine.kube.versions import Release, Switch

GATE = "NodeDeclaredFeatures"


@dataclass(frozen=True)
class Feature:
    """By default a feature exists where the gate of its name does, and is declared when that gate is on."""

    name: str
    need: str = ""  # what makes a pod or an update need it, for people
    to_run: Callable[[PodSpec], bool] | None = None
    to_update: Callable[[PodSpec, PodSpec], bool] | None = None
    releases: Switch | None = None  # for a feature with no gate
    discover: Callable[[Release, Json], bool] | None = None  # from the kubelet's release and configuration
    max_version: int | None = None  # a component of a later minor version takes it for granted

    def counts_in(self, release: Release) -> bool:
        if self.max_version is not None and release.minor > self.max_version:
            return False
        if self.releases:
            return release.has(self.releases)
        return release.can_set(self.name) or release.enabled(self.name)


def _sizes(holder: Json) -> tuple[Amounts, Amounts]:
    return declared(holder, "requests"), declared(holder, "limits")


def _resizes_guaranteed_cpu(old: PodSpec, new: PodSpec) -> bool:
    def requests(spec: PodSpec) -> list[int]:
        return [declared(container, "requests").get("cpu", 0) for container in spec.containers]

    return old.qos == "Guaranteed" and requests(old) != requests(new)


def _can_resize_guaranteed_cpu(release: Release, config: Json) -> bool:
    return config.get("cpuManagerPolicy") != "static" or release.enabled("InPlacePodVerticalScalingExclusiveCPUs")


def _restarts_all_containers(spec: PodSpec) -> bool:
    return any(
        rule.get("action") == "RestartAllContainers"
        for container in spec.containers + spec.init_containers
        for rule in container.get("restartPolicyRules") or ()
    )


def _resizes_init_container(old: PodSpec, new: PodSpec) -> bool:
    pairs = zip(old.init_containers, new.init_containers, strict=False)
    return any(_sizes(before) != _sizes(after) for before, after in pairs if not is_sidecar(before))


def _resizes_memory_volume(old: PodSpec, new: PodSpec) -> bool:
    def limits(spec: PodSpec) -> dict[str, int]:
        return {
            volume.get("name"): amount("memory", limit)
            for volume in spec.data.get("volumes") or ()
            if dig(volume, "emptyDir", "medium") == "Memory" and (limit := dig(volume, "emptyDir", "sizeLimit"))
        }

    before = limits(old)
    return any(before.get(name, limit) != limit for name, limit in limits(new).items())


def _has_bind_mount_options(spec: PodSpec) -> bool:
    containers = spec.containers + spec.init_containers + (spec.data.get("ephemeralContainers") or [])
    return any(mount.get("bindMountOptions") for each in containers for mount in each.get("volumeMounts") or ())


REGISTRY = (
    Feature("DRANodeAllocatableResources"),
    Feature("DRAOptionalNodeOperations"),
    Feature("ExtendWebSocketsToKubelet"),
    Feature(
        "GuaranteedQoSPodCPUResize",
        "a resize of a Guaranteed pod's CPU",
        to_update=_resizes_guaranteed_cpu,
        releases=GUARANTEED_CPU_RESIZE_FEATURE,
        discover=_can_resize_guaranteed_cpu,
    ),
    Feature(
        "InPlacePodLevelResourcesVerticalScaling",
        "a resize of pod-level resources",
        to_update=lambda old, new: _sizes(old.data) != _sizes(new.data),
    ),
    Feature(
        "InPlacePodVerticalScalingInitContainers", "a resize of an init container", to_update=_resizes_init_container
    ),
    Feature(
        "InPlacePodVerticalScalingMemoryBackedVolumes",
        "a new sizeLimit for a memory-backed emptyDir",
        to_update=_resizes_memory_volume,
    ),
    Feature(
        "RestartAllContainersOnContainerExits",
        "a restart rule with the action RestartAllContainers",
        to_run=_restarts_all_containers,
    ),
    Feature(
        "UserNamespacesHostNetworkSupport",
        "hostNetwork together with hostUsers: false",
        to_run=lambda spec: bool(spec.data.get("hostNetwork")) and spec.data.get("hostUsers") is False,
    ),
    Feature("VolumeBindMountOptions", "a volume mount with bindMountOptions", to_run=_has_bind_mount_options),
)


def _in_force(release: Release) -> list[Feature]:
    return [feature for feature in REGISTRY if feature.counts_in(release)] if release.enabled(GATE) else []


def discover(release: Release, config: Json) -> list[str]:
    """What a kubelet of this release and configuration declares."""
    return sorted(
        feature.name
        for feature in _in_force(release)
        if (feature.discover(release, config) if feature.discover else release.enabled(feature.name))
    )


def needed_to_run(spec: PodSpec, release: Release) -> list[str]:
    """What a component of this release requires of the pod's node: nothing, if its gate is off."""
    used = _used_by(spec)
    return sorted(each.name for each in _in_force(release) if each in used) if used else []


@lru_cache(maxsize=1024)  # every kubelet asks about the same specs
def _used_by(spec: PodSpec) -> list[Feature]:
    return [each for each in REGISTRY if each.to_run and each.to_run(spec)]


def needed_to_update(old: PodSpec, new: PodSpec, release: Release) -> list[str]:
    return sorted(each.name for each in _in_force(release) if each.to_update and each.to_update(old, new))


def declared_by(node: Object) -> list[str]:
    return node.status.get("declaredFeatures") or []


def missing(needed: Iterable[str], available: Iterable[str]) -> list[str]:
    return sorted(set(needed).difference(available))
