from collections.abc import Iterator

from explorer.engine.kube.pods import Pod
from explorer.engine.kube.predicates import tolerates
from explorer.engine.scheduler.framework import Failure
from explorer.engine.scheduler.view import View

_TAINT = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}


def failures(view: View, pod: Pod) -> Iterator[Failure]:
    if not any(tolerates(toleration, _TAINT) for toleration in pod.spec.tolerations):
        cordoned = view.memo("cordoned", lambda: view.mask(lambda node: node.spec.get("unschedulable")))
        yield Failure(cordoned, "node(s) were unschedulable")
