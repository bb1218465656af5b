from collections.abc import Iterator

from explorer.engine.kube.pods import Pod
from explorer.engine.kube.predicates import matches_node_affinity
from explorer.engine.scheduler.framework import Failure
from explorer.engine.scheduler.view import Mask, View


def failures(view: View, pod: Pod) -> Iterator[Failure]:
    def compute() -> Mask:
        return ~view.mask(lambda node: matches_node_affinity(pod.spec.data, node))

    yield Failure(view.memo(("affinity", pod.spec), compute), "node(s) didn't match Pod's node affinity/selector")
