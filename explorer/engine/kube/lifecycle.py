"""What a spec says about its containers' ends: whether they restart, and how long their hooks take."""

import re
from collections.abc import Iterator

from explorer.engine.kube.objects import Json, dig
from explorer.engine.kube.origin import Path
from explorer.engine.kube.podspec import PodSpec
from explorer.engine.kube.resources import is_sidecar
from explorer.engine.kube.times import SECOND

RESTART, RESTART_ALL = "Restart", "RestartAllContainers"
KILLED = 137

_SLEEP = re.compile(r"(?:(?:/usr)?(?:/bin/)?(?:ba)?sh -c )?(?:/usr)?(?:/bin/)?sleep ([0-9]{1,9}(?:\.[0-9]{1,9})?)s?")


def roles(spec: PodSpec) -> Iterator[tuple[Json, str, Path]]:
    """Each container in the order of its start, with `init`, `sidecar` or `main`, and its path in the pod."""
    for index, container in enumerate(spec.init_containers):
        yield container, "sidecar" if is_sidecar(container) else "init", ("spec", "initContainers", index)
    for index, container in enumerate(spec.containers):
        yield container, "main", ("spec", "containers", index)


def container_path(spec: PodSpec, name: str) -> Path:
    return next(path for container, _, path in roles(spec) if (container.get("name") or "") == name)


def restart_policy(spec: PodSpec, container: Json, role: str, *, rules: bool = True) -> str:
    """`rules` is whether the kubelet has ContainerRestartRules."""
    if role == "sidecar":
        return "Always"
    policy: str = (rules and container.get("restartPolicy")) or spec.restart_policy
    return "OnFailure" if role == "init" and policy == "Always" else policy


def after_exit(spec: PodSpec, container: Json, role: str, code: int, *, rules: bool = True) -> str | None:
    """`RESTART`, `RESTART_ALL`, or None if the container stays down. The first rule that matches wins."""
    for rule in (rules and container.get("restartPolicyRules")) or ():
        listed = code in (dig(rule, "exitCodes", "values") or ())
        if listed == (dig(rule, "exitCodes", "operator") == "In"):
            return RESTART_ALL if rule.get("action") == RESTART_ALL else RESTART
    policy = restart_policy(spec, container, role, rules=rules)
    return RESTART if policy == "Always" or (policy == "OnFailure" and code) else None


def hook_duration(handler: Json | None) -> int | None:
    """How long a lifecycle hook takes, if it does nothing but sleep."""
    if (seconds := dig(handler, "sleep", "seconds")) is not None:
        return int(seconds) * SECOND
    found = _SLEEP.fullmatch(" ".join(map(str, dig(handler, "exec", "command") or ())).strip())
    return round(float(found[1]) * SECOND) if found else None
