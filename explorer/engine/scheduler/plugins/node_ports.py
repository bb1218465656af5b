from collections.abc import Iterator

from explorer.engine.kube.objects import Object
from explorer.engine.kube.pods import Pod
from explorer.engine.kube.predicates import ports_conflict
from explorer.engine.kube.switches.scheduler import SIDECAR_HOST_PORTS
from explorer.engine.scheduler.framework import Failure
from explorer.engine.scheduler.view import View


def failures(view: View, pod: Pod) -> Iterator[Failure]:
    sidecars = view.release.has(SIDECAR_HOST_PORTS)
    wanted = pod.spec.host_ports(sidecars=sidecars)

    def taken(node: Object) -> bool:
        used = (port for other in view.pods[node.name].values() for port in other.spec.host_ports(sidecars=sidecars))
        return any(ports_conflict(port, mine) for port in used for mine in wanted)

    if wanted:
        yield Failure(view.mask(taken), "node(s) didn't have free ports for the requested pod ports", False)
