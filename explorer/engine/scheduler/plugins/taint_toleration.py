import numpy as np

from explorer.engine.kube import nodes
from explorer.engine.kube.objects import Object
from explorer.engine.kube.pods import Pod
from explorer.engine.kube.predicates import HARD_EFFECTS, untolerated
from explorer.engine.kube.switches.scheduler import TAINT_NAMED_IN_REASON
from explorer.engine.scheduler.framework import Failure
from explorer.engine.scheduler.view import View


def failures(view: View, pod: Pod) -> list[Failure]:
    def reason(node: Object) -> str:
        for taint in untolerated(nodes.taints(node), pod.spec.tolerations, HARD_EFFECTS):
            named = f" {{{taint.get('key')}: {taint.get('value') or ''}}}"
            return "node(s) had untolerated taint" + (named if view.release.has(TAINT_NAMED_IN_REASON) else "(s)")
        return ""

    def compute() -> list[Failure]:
        reasons = np.array([reason(node) for node in view.nodes])
        return [Failure(reasons == each, str(each)) for each in np.unique(reasons) if each]

    return view.memo(("taints", pod.spec), compute)
