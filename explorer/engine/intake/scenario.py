"""Reads and checks the Scenario document."""

import re
from typing import Any

import msgspec

from explorer.engine.core.scenario import VERBS, Duration, Scenario, Step
from explorer.engine.intake.sources import Sources
from explorer.engine.kube import quantity, times, versions
from explorer.engine.kube.objects import Json, dig
from explorer.engine.kube.origin import Origin, Path, field_path

_NEEDS = {"resize": "with", "patch": "with", "scale": "replicas"}


def read_scenario(sources: Sources, data: Json, origin: Origin) -> Scenario:
    def fault(path: Path, cause: str) -> Exception:
        return sources.error(origin.child(*path), f"Scenario {field_path(path)}: {cause}")

    if data.get("apiVersion") != "podfate/v1":
        raise fault(("apiVersion",), "it must be podfate/v1")
    for key in data.keys() - {"apiVersion", "kind", "metadata", "spec"}:
        raise fault((key,), "unknown field; a Scenario's settings go under `spec`")
    try:
        scenario = msgspec.convert(data.get("spec") or {}, Scenario, dec_hook=_duration)
    except msgspec.ValidationError as error:
        raise fault(*_located(str(error))) from None
    if scenario.kubernetes_version is not None and versions.parse_minor(scenario.kubernetes_version) is None:
        raise fault(("spec", "kubernetesVersion"), f"write a version such as {versions.SUPPORTED[-1]!r}")
    for index, step in enumerate(scenario.steps):
        if cause := _step_fault(step):
            raise fault(("spec", "steps", index), cause)
    for index, kubelet in enumerate(scenario.kubelets):
        for position, pod in enumerate(kubelet.static_pods):
            if not isinstance(dig(pod, "metadata", "name"), str):
                raise fault(("spec", "kubelets", index, "staticPods", position), "a static pod needs metadata.name")
    for index, app in enumerate(scenario.apps):
        for position, moment in enumerate(app.timeline or ()):
            try:
                quantity.parse(moment.cpu), quantity.parse(moment.memory)
            except quantity.QuantityError as error:
                raise fault(("spec", "apps", index, "timeline", position), str(error)) from None
    return scenario


def _duration(_: type, value: Any) -> Duration:
    return Duration(times.parse_duration(value))


def _located(message: str) -> tuple[Path, str]:
    """Split msgspec's ``cause - at `$.steps[0].at` `` into a path and the cause."""
    cause, _, where = message.partition(" - at `$")
    path = [int(part) if part.isdigit() else part for part in re.findall(r"\w+", where)]
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
        return ("spec", *path, unknown[1]), "unknown field"
    return ("spec", *path), cause[0].lower() + cause[1:]


def _step_fault(step: Step) -> str | None:
    if len(step.actions) != 1:
        return f"a step needs exactly one of {', '.join(VERBS)}"
    ((verb, target),) = step.actions
    if verb == "create":
        return None if isinstance(target.get("kind"), str) else "`create` takes a whole object, with its `kind`"
    if not re.fullmatch(r"[^/]+/[^/]+", target):
        return f"`{verb}` takes KIND/NAME, such as pod/web or node/node-a"
    if verb in _NEEDS and (step.replicas if verb == "scale" else step.body) is None:
        return f"`{verb}` needs `{_NEEDS[verb]}`"
    return None
