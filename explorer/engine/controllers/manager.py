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


class ControllerManager:
    def __init__(self, cluster: Cluster, api: Api) -> None:
        control = PodControl(cluster, api)
        DeploymentController(cluster, api)
        for controller in (ReplicaSetController, StatefulSetController, DaemonSetController, JobController):
            controller(cluster, control)
        GarbageCollector(cluster, api)
        PodGarbageCollector(cluster)
