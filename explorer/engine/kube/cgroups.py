"""From a pod's spec to its cgroup v2 values (pkg/kubelet/cm, kuberuntime, qos). A limit of 0 is no limit."""

from typing import NamedTuple

from msgspec import Struct

from explorer.engine.kube.objects import Json
from explorer.engine.kube.podspec import PodSpec
from explorer.engine.kube.quantity import written
from explorer.engine.kube.resources import Amounts, aggregate, declared, is_sidecar

RESIZABLE = ("cpu", "memory")
PAGE, PERIOD, LEAST_QUOTA = 4096, 100_000, 1000  # bytes; microseconds
LEAST_SHARES, MOST_SHARES = 2, 262_144
PROTECTED, EXPOSED = -997, 1000


class Host(Struct, frozen=True, array_like=True):
    """What a node and its kubelet's settings add to the arithmetic."""

    cpu: int  # capacity, as is `memory`
    memory: int
    static_cpu: bool = False
    quotas: bool = True  # `cpuCFSQuota`
    quota_when_pinned: bool = False


class Cgroup(NamedTuple):
    shares: int
    cpu: int  # the quota, in millicores
    memory: int

    @property
    def weight(self) -> int:
        return 1 + (self.shares - LEAST_SHARES) * 9999 // (MOST_SHARES - LEAST_SHARES)

    def files(self) -> dict[str, str]:
        quota = self.cpu * PERIOD // 1000 or "max"
        return {"cpu.max": f"{quota} {PERIOD}", "cpu.weight": str(self.weight), "memory.max": str(self.memory or "max")}


def shares(millicores: int) -> int:
    return min(max(millicores * 1024 // 1000, LEAST_SHARES), MOST_SHARES)


def _cgroup(request: int, cpu: int, memory: int) -> Cgroup:
    return Cgroup(
        shares(request), cpu and max(cpu, LEAST_QUOTA * 1000 // PERIOD), memory and max(memory // PAGE, 1) * PAGE
    )


def all_containers(spec: PodSpec) -> list[Json]:
    return spec.init_containers + spec.containers


def container_named(spec: PodSpec, name: str) -> Json:
    return next(each for each in all_containers(spec) if each.get("name", "") == name)


def request_of(holder: Json, resource: str) -> int:
    return declared(holder, "requests").get(resource, 0)


def limit_of(holder: Json, resource: str) -> int:
    return declared(holder, "limits").get(resource, 0)


def container_limit(spec: PodSpec, container: Json, resource: str) -> int:
    """Its own, or else the one that it inherits from the pod level."""
    return limit_of(container, resource) or limit_of(spec.data, resource)


def pod_limit(spec: PodSpec, resource: str) -> int:
    bounded = limit_of(spec.data, resource) or all(limit_of(each, resource) for each in all_containers(spec))
    return spec.limits.get(resource, 0) if bounded and spec.qos != "BestEffort" else 0


def exclusive_cpus(spec: PodSpec, container: Json) -> int:
    """How many CPUs the static policy gives a container for itself. It passes over pods with pod-level resources."""
    cores, fraction = divmod(request_of(container, "cpu"), 1000)
    return cores if not fraction and spec.qos == "Guaranteed" and not spec.data.get("resources") else 0


def has_quota(spec: PodSpec, containers: list[Json], host: Host) -> bool:
    pinned = host.static_cpu and any(exclusive_cpus(spec, each) for each in containers)
    return host.quotas and (host.quota_when_pinned or not pinned)


def pod_cgroup(spec: PodSpec, host: Host) -> Cgroup:
    request = 0 if spec.qos == "BestEffort" else spec.requests.get("cpu", 0)
    cpu = pod_limit(spec, "cpu") if has_quota(spec, all_containers(spec), host) else 0
    return _cgroup(request, cpu, pod_limit(spec, "memory"))


def weighed_cpu(spec: PodSpec, container: Json) -> int:
    """With no request, a container is weighed by its limit, which may be the pod's."""
    return declared(container, "requests").get("cpu", container_limit(spec, container, "cpu"))


def container_cgroup(spec: PodSpec, container: Json, host: Host) -> Cgroup:
    cpu = container_limit(spec, container, "cpu") if has_quota(spec, [container], host) else 0
    return _cgroup(weighed_cpu(spec, container), cpu, container_limit(spec, container, "memory"))


def is_node_critical(spec: PodSpec) -> bool:
    return spec.data.get("priorityClassName") == "system-node-critical"


def unclaimed_share(spec: PodSpec) -> int:
    """Each container's part of the pod-level memory request that no container has asked for."""
    claimed = aggregate(spec.data, lambda each: declared(each, "requests")).get("memory", 0)
    return max(request_of(spec.data, "memory") - claimed, 0) // len(all_containers(spec))


def protecting_request(spec: PodSpec, container: Json) -> int:
    """A sidecar is protected at least as well as the least of the containers that it serves."""
    own = request_of(container, "memory")
    if is_sidecar(container) and container in spec.init_containers:
        return max(own, min((request_of(each, "memory") for each in spec.containers), default=0))
    return own


def oom_score_adj(spec: PodSpec, container: Json, host: Host) -> int:
    if spec.qos == "Guaranteed" or is_node_critical(spec):
        return PROTECTED
    if spec.qos == "BestEffort":
        return EXPOSED
    protected = protecting_request(spec, container) + unclaimed_share(spec)
    return min(max(EXPOSED - 1000 * protected // max(host.memory, 1), EXPOSED + PROTECTED), EXPOSED - 1)


def sizes(spec: PodSpec) -> list[tuple[int, ...]]:
    """All that a resize can change, by value: for the pod level, and then for each container."""
    return [
        tuple(read(holder, resource) for resource in RESIZABLE for read in (request_of, limit_of))
        for holder in (spec.data, *all_containers(spec))
    ]


def pod_level_status(allocated: PodSpec, applied: PodSpec) -> Json:
    """`status.allocatedResources` and `status.resources`: container totals, where the pod level sets nothing."""
    requests = {name: count for name, count in applied.requests.items() if name in RESIZABLE}
    limits = {name: limit for name in RESIZABLE if (limit := pod_limit(applied, name))}
    resources = {key: _listed(each) for key, each in (("requests", requests), ("limits", limits)) if each}
    return {"allocatedResources": _listed(allocated.requests), "resources": resources}


def _listed(counts: Amounts) -> Json:
    return {name: written(name, count) for name, count in counts.items()}
