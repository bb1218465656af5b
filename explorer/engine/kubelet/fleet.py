"""Starts a kubelet with each Node, and passes it the changes to its own pods."""

from explorer.engine.core.api import Api
from explorer.engine.core.cluster import Cluster
from explorer.engine.kube.objects import Object, Ref
from explorer.engine.kube.pods import Pod
from explorer.engine.kubelet.kubelet import Kubelet


class Fleet:
    def __init__(self, cluster: Cluster, api: Api) -> None:
        self._cluster, self._api = cluster, api
        self._kubelets: dict[str, Kubelet] = {}
        cluster.store.watch("Node", self._node_changed, eager=True)
        cluster.store.watch_pods(self._pod_changed)

    def restart(self, node: Ref) -> None:
        if kubelet := self._kubelets.get(node.name):
            kubelet.restart()

    def lose(self, node: Ref) -> None:
        if kubelet := self._kubelets.get(node.name):
            kubelet.lose()

    def _node_changed(self, old: Object | None, new: Object | None) -> None:
        if new and old:
            self._kubelets[new.name].set_node(new)
        elif new:
            self._kubelets[new.name] = Kubelet(self._cluster, self._api, new)
            self._kubelets[new.name].start()
        elif old:
            del self._kubelets[old.name]

    def _pod_changed(self, old: Pod | None, new: Pod | None) -> None:
        pod = new or old
        if pod and (kubelet := self._kubelets.get(pod.node)):
            kubelet.pod_changed(pod, new is None)
