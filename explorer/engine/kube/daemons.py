"""What ties a daemon pod to its node."""

from explorer.engine.kube.pods import Pod
from explorer.engine.kube.predicates import required_node_affinity


def daemon_node(pod: Pod) -> str:
    """The node that a daemon pod is on, or was made for."""
    if pod.node:
        return pod.node
    terms = (required_node_affinity(pod.spec.data) or {}).get("nodeSelectorTerms") or ()
    return next(
        (name for term in terms for each in term.get("matchFields") or () for name in each.get("values") or ()), ""
    )
