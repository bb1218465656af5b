"""What the scheduler counts for a pod. In mid-resize that is the most of what is asked, set aside and applied."""

from collections.abc import Iterable
from functools import partial
from itertools import compress

from explorer.engine.kube.objects import Json, dig
from explorer.engine.kube.pods import ContainerStatus, Pod
from explorer.engine.kube.resources import Amounts, aggregate, amounts, declared, peak, total
from explorer.engine.kube.switches.scheduler import CHARGE_COUNTS_ALLOCATED, CHARGE_SUMS_BEFORE_MAX
from explorer.engine.kube.versions import Release

_ALONE = ((True, False, False), (False, True, False), (False, False, True))  # asked, applied, set aside


def scheduler_charge(pod: Pod, release: Release, stand_ins: Amounts | None = None) -> Amounts:
    """`stand_ins` take the place of the requests that a container lacks, as in scoring."""
    resizing = in_resize(pod) and release.enabled("InPlacePodVerticalScaling")
    spec, defaults, pod_level = pod.spec.data, stand_ins or {}, pod_level_requests(pod, release)
    if not (resizing or stand_ins or spec.get("resources")):
        return pod.spec.requests
    statuses = {each.name: each for each in _statuses(pod) if resizing and each.resources is not None}
    counted = (not _infeasible(pod), True, release.has(CHARGE_COUNTS_ALLOCATED))

    def most(holder: Json, applied: Json | None, allocated: Json | None, among: Iterable[bool]) -> Amounts:
        sizes = declared(holder, "requests"), amounts(dig(applied, "requests")), amounts(allocated)
        return peak(compress(sizes, among))

    def of(among: Iterable[bool], container: Json) -> Amounts:
        if status := statuses.get(container.get("name", "")):
            return defaults | most(container, status.resources, status.allocated, among)
        return defaults | declared(container, "requests")

    apart = bool(statuses) and release.has(CHARGE_SUMS_BEFORE_MAX)
    containers = peak(
        aggregate(spec, partial(of, each)) for each in (compress(_ALONE, counted) if apart else [counted])
    )
    extra = pod.status.extra or {}
    if resizing and extra.get("resources") and release.enabled("InPlacePodLevelResourcesVerticalScaling"):
        held = most(spec, extra["resources"], extra.get("allocatedResources"), counted)
        pod_level = {name: held.get(name, count) for name, count in pod_level.items()}
    return total((containers | pod_level, amounts(spec.get("overhead"))))


def pod_level_requests(pod: Pod, release: Release) -> Amounts:
    """A snapshot may hold them where the gate is off, and there they count for nothing."""
    counts = pod.spec.data.get("resources") and release.enabled("PodLevelResources")
    return declared(pod.spec.data, "requests") if counts else {}


def in_resize(pod: Pod) -> bool:
    """Whether its status may hold other requests than its spec."""
    if pod.generation == 1 and not pod.snapshot:
        return False
    if pod.spec.data.get("resources"):
        return True
    asked = {each.get("name"): dig(each, "resources", "requests") for each in pod.spec.containers}
    asked |= {each.get("name"): dig(each, "resources", "requests") for each in pod.spec.init_containers}
    return any(
        each.resources.get("requests") != asked.get(each.name) or each.allocated not in (None, asked.get(each.name))
        for each in _statuses(pod)
        if each.resources is not None
    )


def _statuses(pod: Pod) -> tuple[ContainerStatus, ...]:
    return pod.status.containers + pod.status.init_containers


def _infeasible(pod: Pod) -> bool:
    pending = pod.status.condition("PodResizePending")
    return (pending.reason if pending else dig(pod.status.extra, "resize")) == "Infeasible"
