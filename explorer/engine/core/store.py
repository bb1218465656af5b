"""What the API holds. Reads are immediate; a write reaches its watchers one hop later, in order."""

from collections import defaultdict
from collections.abc import Callable, Collection

from explorer.engine.core.clock import WATCH, Clock
from explorer.engine.core.journal import Journal
from explorer.engine.core.records.run import ObjectChange, PodChange
from explorer.engine.kube.objects import Object, Ref
from explorer.engine.kube.pods import Pod

# A watcher is given the old and the new; the old is None for a creation, and the new is None for a removal.
PodWatcher = Callable[[Pod | None, Pod | None], None]
ObjectWatcher = Callable[[Object | None, Object | None], None]
_Change = tuple[int, Pod | None, Pod | None] | tuple[int, Object | None, Object | None]


class Store:
    def __init__(self, clock: Clock, journal: Journal, hop: int) -> None:
        self.pods: dict[str, Pod] = {}
        self.finished: dict[str, None] = {}  # the keys of the Succeeded and Failed pods
        self.revision = 0
        self.delivered = 0  # the last revision that watchers have been told of
        self._clock, self._hop = clock, hop
        self._pod_changes, self._object_changes = journal.of(PodChange), journal.of(ObjectChange)
        self._objects: dict[str, dict[Ref, Object]] = defaultdict(dict)
        self._owned: dict[Ref, dict[Ref, None]] = defaultdict(dict)
        self._by_owner: dict[tuple[Ref, bool], dict[str, None]] = defaultdict(dict)
        self._by_node: dict[str, dict[str, None]] = defaultdict(dict)
        self._pod_watchers: dict[str | None, list[PodWatcher]] = defaultdict(list)
        self._watchers: dict[str, list[ObjectWatcher]] = defaultdict(list)
        self._eager_watchers: dict[str, list[ObjectWatcher]] = defaultdict(list)
        self._batch: list[_Change] = []
        self._batch_time = -1

    def get(self, ref: Ref) -> Object | None:
        return self._objects[ref.kind].get(ref)

    def node(self, name: str) -> Object | None:
        return self.get(Ref("Node", "", name))

    def all(self, kind: str, namespace: str | None = None) -> Collection[Object]:
        objects = self._objects[kind].values()
        return objects if namespace is None else [each for each in objects if each.ref.namespace == namespace]

    def owned_by(self, owner: Ref) -> list[Object]:
        return [self._objects[ref.kind][ref] for ref in self._owned.get(owner, ())]

    def pods_of(self, owner: Ref, *, finished: bool = False) -> list[Pod]:
        """An owner's unfinished pods, terminating ones included, or else its finished ones."""
        return [self.pods[key] for key in self._by_owner.get((owner, finished), ())]

    def pods_on(self, node: str) -> list[Pod]:
        """The unfinished pods bound to a node."""
        return [self.pods[key] for key in self._by_node.get(node, ())]

    def watch(self, kind: str, watcher: ObjectWatcher, *, eager: bool = False) -> None:
        """An eager watcher hears within the same instant, as a kubelet knows of the Node that it registers."""
        (self._eager_watchers if eager else self._watchers)[kind].append(watcher)

    def watch_pods(self, watcher: PodWatcher, *, owner_kind: str | None = None) -> None:
        self._pod_watchers[owner_kind].append(watcher)

    def put(self, new: Object) -> None:
        old = self.get(new.ref)
        self._objects[new.kind][new.ref] = new
        self._object_changed(old, new, new)

    def remove(self, ref: Ref) -> None:
        old = self._objects[ref.kind].pop(ref)
        self._object_changed(old, None, old)

    def put_pod(self, new: Pod) -> None:
        old = self.pods.get(new.key)
        self.pods[new.key] = new
        if old is None:
            self._index(new)
        elif (
            old.node != new.node
            or old.owner != new.owner
            or (old.status.phase != new.status.phase and old.finished != new.finished)
        ):
            self._unindex(old)
            self._index(new)
        self._announce(old, new)
        self._pod_changes.append(PodChange(self._clock.now, self.revision, new))

    def remove_pod(self, key: str) -> None:
        old = self.pods.pop(key)
        self._unindex(old)
        self._announce(old, None)
        self._pod_changes.append(PodChange(self._clock.now, self.revision, old, True))

    def _index(self, pod: Pod) -> None:
        finished = pod.finished
        if pod.owner:
            self._by_owner[pod.owner, finished][pod.key] = None
        if finished:
            self.finished[pod.key] = None
        elif pod.node:
            self._by_node[pod.node][pod.key] = None

    def _unindex(self, pod: Pod) -> None:
        finished = pod.finished
        if pod.owner:
            del self._by_owner[pod.owner, finished][pod.key]
        if finished:
            del self.finished[pod.key]
        elif pod.node:
            del self._by_node[pod.node][pod.key]

    def _object_changed(self, old: Object | None, new: Object | None, latest: Object) -> None:
        if old and old.owner:
            del self._owned[old.owner][old.ref]
        if new and new.owner:
            self._owned[new.owner][new.ref] = None
        self._announce(old, new)
        self._object_changes.append(ObjectChange(self._clock.now, self.revision, latest, new is None))
        for watcher in self._eager_watchers[latest.kind]:
            self._clock.after(0, watcher, old, new)

    def _announce(self, old: Pod | Object | None, new: Pod | Object | None) -> None:
        self.revision += 1
        if self._batch_time != self._clock.now:
            self._batch, self._batch_time = [], self._clock.now
            self._clock.after(self._hop, self._deliver, self._batch, phase=WATCH)
        self._batch.append((self.revision, old, new))  # type: ignore[arg-type]

    def _deliver(self, batch: list[_Change]) -> None:
        of_every_pod = self._pod_watchers[None]
        for self.delivered, old, new in batch:
            latest = new or old
            if isinstance(latest, Pod):
                owner = latest.owner or (old and old.owner)
                watchers = of_every_pod + self._pod_watchers[owner.kind] if owner else of_every_pod
            elif latest:
                watchers = self._watchers[latest.kind]  # type: ignore[assignment]
            for watcher in watchers:
                watcher(old, new)  # type: ignore[arg-type]
