"""Starts the controllers."""

from explorer.engine.controllers.daemonset import DaemonSetController
from explorer.engine.controllers.deployment import DeploymentController
from explorer.engine.controllers.garbage import GarbageCollector
from explorer.engine.controllers.job import JobController
from explorer.engine.controllers.pod_control import PodControl
from explorer.engine.controllers.podgc import PodGarbageCollector
from explorer.engine.controllers.replicaset import ReplicaSetController
from explorer.engine.controllers.statefulset import StatefulSetController
from explorer.engine.core.api import Api
from explorer.engine.core.cluster import Cluster
from explorer.engine.kube.objects import Ref


class ControllerManager:
    def __init__(self, cluster: Cluster, api: Api) -> None:
        control = PodControl(cluster, api)
        DeploymentController(cluster, api)
        for controller in (ReplicaSetController, StatefulSetController, DaemonSetController, JobController):
            controller(cluster, control)
        GarbageCollector(cluster, api)
        PodGarbageCollector(cluster)
        self._cluster = cluster

    def drain(self, ref: Ref) -> None:
        """Cordon a Node that exists, and evict its pods."""
        self._cluster.unmodelled(ref, "steps.drain", "The step `drain` is not played.")

    def node_lost(self, ref: Ref) -> None:
        """From now on the Node's kubelet sends no heartbeat."""
        self._cluster.unmodelled(ref, "steps.loseNode", "The node lifecycle controller does not notice a lost node.")
