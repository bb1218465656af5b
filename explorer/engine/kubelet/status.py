"""A pod's conditions, from its containers (pkg/kubelet/status/generate.go)."""

from explorer.engine.kube.pods import Condition
from explorer.engine.kubelet.container import Container


def conditions(containers: list[Container], phase: str, initialized: bool, now: int) -> list[Condition]:
    incomplete = [] if initialized else [each.name for each in containers if each.role != "main" and not each.ready]
    unready = [each.name for each in containers if each.role != "init" and not each.ready]
    if phase in ("Succeeded", "Failed"):
        readiness = "False", now, "PodCompleted" if phase == "Succeeded" else "PodFailed", ""
    else:
        readiness = _unless(unready, now, "ContainersNotReady", "unready")
    return [
        Condition("Initialized", *_unless(incomplete, now, "ContainersNotInitialized", "incomplete")),
        Condition("Ready", *readiness),
        Condition("ContainersReady", *readiness),
        Condition("PodScheduled", "True", now),
    ]


def _unless(names: list[str], now: int, reason: str, word: str) -> tuple[str, int, str, str]:
    if names:
        return "False", now, reason, f"containers with {word} status: [{' '.join(names)}]"
    return "True", now, "", ""
