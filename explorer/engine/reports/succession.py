"""Which pod took the place of which. Kubernetes keeps no such link, so it is read from the order of events."""

from collections import defaultdict, deque
from collections.abc import Hashable

from explorer.engine.kube.predicates import required_node_affinity
from explorer.engine.reports.history import History, Life


class Succession:
    def __init__(self, history: History) -> None:
        self.replaced: set[str] = set()  # the uids of the pods that have a successor, or need none
        self.healed_at: dict[str, int] = {}  # by uid: when a pod that took its place first ran
        families = defaultdict(list)
        for life in history.lives.values():
            if history.workload(life.pod):
                families[_family(history, life)].append(life)
        for lives in families.values():
            self._link(lives)

    def _link(self, lives: list[Life]) -> None:
        losses = [(at, life) for life in lives if (at := life.lost_at) is not None]
        vacancies, heirs = deque(sorted(losses, key=lambda loss: loss[0])), []
        for life in lives:
            if vacancies and vacancies[0][0] <= life.born and vacancies[0][1] is not life:
                heirs.append((vacancies.popleft()[1], life))
        # A pod that its owner deleted and did not make again was surplus, if the owner's other pods all run.
        kept = [life.ran_at for life in lives if life.lost_at is None]
        for at, life in vacancies:
            if life.pod.deletion or life.removed_at == at:
                self.replaced.add(life.pod.uid)
                if None not in kept:
                    self.healed_at[life.pod.uid] = max([at, *filter(None, kept)])
        for lost, heir in reversed(heirs):
            self.replaced.add(lost.pod.uid)
            healed = self.healed_at.get(heir.pod.uid) if heir.ran_at is None else heir.ran_at
            if healed is not None:
                self.healed_at[lost.pod.uid] = healed


def _family(history: History, life: Life) -> Hashable:
    """The pods that can stand in for one another."""
    pod = life.pod
    match pod.owner.kind if pod.owner else None:
        case "StatefulSet":
            return pod.key
        case "DaemonSet":
            terms = (required_node_affinity(pod.spec.data) or {}).get("nodeSelectorTerms") or ()
            pinned = (name for term in terms for each in term.get("matchFields") or () for name in each["values"])
            return pod.owner, pod.node or next(pinned, "")
    return history.workload(pod)
