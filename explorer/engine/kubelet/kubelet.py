"""One node's kubelet: it admits the pods bound to it, gives each a worker, and reports their statuses."""

from msgspec.structs import replace

from explorer.engine.core.api import Api
from explorer.engine.core.cluster import Cluster
from explorer.engine.core.records.kubelet import Allocation, Rejection
from explorer.engine.kube import nodes
from explorer.engine.kube.objects import Object
from explorer.engine.kube.pods import Pod, PodStatus
from explorer.engine.kubelet import admission
from explorer.engine.kubelet.allocation import Allocations
from explorer.engine.kubelet.extensions import extensions_for
from explorer.engine.kubelet.settings import settings_for
from explorer.engine.kubelet.static_pods import read_static_pods
from explorer.engine.kubelet.worker import PodWorker


class Kubelet:
    def __init__(self, cluster: Cluster, api: Api, node: Object) -> None:
        self.cluster, self.api, self.name = cluster, api, node.name
        self.settings = settings_for(cluster, node)
        self.allocations = Allocations(cluster, node.name)
        self.workers: dict[str, PodWorker] = {}  # by uid
        self._met: set[str] = set()  # a rejection is final
        self._unmirrored: dict[str, Pod] = {}
        self.lost = False
        self.set_node(node)
        self.extensions = extensions_for(self)

    def set_node(self, node: Object) -> None:
        self.node, self.allocatable = node, nodes.allocatable(node)

    def start(self) -> None:
        bound = self.cluster.store.pods_on(self.name)
        for pod in read_static_pods(self.cluster, self.api, self.node, self.settings):
            self._unmirrored[pod.uid] = pod
            self._admit(pod)
        if self._unmirrored:
            self.cluster.clock.after(self.settings.mirror_pod_delay, self._create_mirror_pods)
        for pod in bound:
            if pod.snapshot:
                worker = self._take(pod)
                worker.adopt() if pod.status.phase == "Running" else worker.sync()
        for pod in bound:
            self.cluster.clock.after(self.cluster.hop, self.pod_changed, pod, False)

    def restart(self) -> None:
        for extension in self.extensions:
            extension.kubelet_restarted()

    def lose(self) -> None:
        """The node stops answering: nothing more is done on it, or heard from it."""
        self.lost = True
        for worker in self.workers.values():
            for container in worker.containers:
                self.cluster.clock.cancel(container.timer)

    def pod_changed(self, pod: Pod, removed: bool) -> None:
        if self.lost:
            return
        worker = self.workers.get(pod.uid)
        if worker is None:
            if pod.uid not in self._met and not removed and not pod.finished:
                self._admit(pod)
        elif removed or pod.deletion:
            worker.stop(pod.deletion.grace if pod.deletion else 0)
        elif pod.spec is not worker.pod.spec:
            old, worker.pod = worker.pod, pod
            for extension in self.extensions:
                extension.pod_updated(worker, old)

    def latest(self, pod: Pod) -> Pod:
        """The pod with the status that was last reported for it."""
        stored = self.cluster.store.pods.get(pod.key)
        return stored if stored and stored.uid == pod.uid else self._unmirrored.get(pod.uid, pod)

    def report(self, pod: Pod, status: PodStatus) -> None:
        store = self.cluster.store
        stored = store.pods.get(pod.key)
        if pod.uid in self._unmirrored:
            self._unmirrored[pod.uid] = replace(pod, status=status)
        elif stored and stored.uid == pod.uid and stored.status != status:
            store.put_pod(stored := replace(stored, status=status))
            if stored.deletion and stored.finished:
                store.remove_pod(pod.key)

    def release(self, worker: PodWorker) -> None:
        del self.workers[worker.pod.uid]
        self.allocations.release(worker.pod.uid)
        for extension in self.extensions:
            extension.pod_released(worker)

    def _admit(self, pod: Pod) -> None:
        refusal = (
            next(filter(None, (each.refuse_before_fit(pod) for each in self.extensions)), None)
            or admission.admit(pod, self.node, self.allocatable, self.allocations)
            or next(filter(None, (each.refuse_after_fit(pod) for each in self.extensions)), None)
        )
        if refusal is None:
            self._take(pod).sync()
            return
        self._met.add(pod.uid)
        (reason, message, shortage), now, journal = refusal, self.cluster.clock.now, self.cluster.journal
        journal.add(Rejection(now, self.name, pod.uid, reason, message, len(journal.of(Allocation)), *shortage or ()))
        self.cluster.event("Warning", reason, pod.ref, message)
        self.report(pod, PodStatus("Failed", start_time=now, reason=reason, message=f"Pod was rejected: {message}"))

    def _take(self, pod: Pod) -> PodWorker:
        self._met.add(pod.uid)
        self.allocations.hold(pod.uid, pod.spec)
        worker = self.workers[pod.uid] = PodWorker(self, pod)
        for extension in self.extensions:
            extension.pod_admitted(worker)
        return worker

    def _create_mirror_pods(self) -> None:
        for pod in self._unmirrored.values():
            self.cluster.store.put_pod(replace(pod, created=self.cluster.clock.now))
        self._unmirrored.clear()
