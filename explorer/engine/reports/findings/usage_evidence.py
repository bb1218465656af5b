"""What the findings about sizes and usage share."""

from fnmatch import fnmatchcase

from explorer.engine.kube.objects import dig
from explorer.engine.kube.origin import Origin
from explorer.engine.kube.pods import Pod
from explorer.engine.reports.findings.model import Case
from explorer.engine.reports.history import History


def healed_at(case: Case, pod: Pod, ended: int) -> int | None:
    """For a state that ended with its pod: a pod that was lost needs a replacement, and one that completed does not."""
    life = case.history.lives.get(pod.uid)
    return ended if life and life.lost_at is None else case.succession.healed_at.get(pod.uid)


def limit_origins(pod: Pod, container: str, resource: str) -> list[tuple[str, Origin]]:
    """Where a container's limit was first written, or the pod level's if `container` is empty."""
    if pod.origin is None:
        return []
    spec = pod.origin.child("spec")
    holders = [] if container else [(pod.spec.data, spec)]
    for group in ("initContainers", "containers"):
        listed = enumerate(pod.spec.data.get(group) or ())
        holders += [(each, spec.child(group, index)) for index, each in listed if each.get("name") == container]
    caption = "The container's limit" if container else "The pod-level limit"
    path = "resources", "limits", resource
    return [(caption, origin.child(*path)) for holder, origin in holders if dig(holder, *path)]


def usage_origins(history: History, pod: Pod, container: str, resource: str) -> list[tuple[str, Origin]]:
    """The `apps` timeline that gives a container its usage."""
    for index, app in reversed(list(enumerate(history.scenario.apps))):
        if app.container in (None, container) and fnmatchcase(pod.key if "/" in app.pods else pod.name, app.pods):
            told = any(getattr(moment, resource) is not None for moment in app.timeline or ())
            origin = history.scenario_origin
            return [(f"What {container} uses", origin.child("apps", index, "timeline"))] if told and origin else []
    return []
