"""Gives each Deployment a ReplicaSet of its size."""

from zlib import crc32

import msgspec

from explorer.engine.controllers.pod_control import replicas, with_labels
from explorer.engine.controllers.workqueue import WorkQueue
from explorer.engine.core.api import Api
from explorer.engine.core.cluster import Cluster
from explorer.engine.core.draws import name_suffix
from explorer.engine.core.inputs import Document
from explorer.engine.kube.objects import Object, Ref


class DeploymentController:
    def __init__(self, cluster: Cluster, api: Api) -> None:
        self._cluster, self._api = cluster, api
        cluster.store.watch("ReplicaSet", WorkQueue(cluster, "Deployment", self._sync).add_owner)

    def _sync(self, deployment: Object) -> None:
        if self._cluster.store.owned_by(deployment.ref):
            return
        template, count = deployment.spec.get("template") or {}, replicas(deployment)
        digest = name_suffix(crc32(msgspec.json.encode(template, order="sorted")) * 2654435761, 10)
        ref = Ref("ReplicaSet", deployment.namespace, f"{deployment.name}-{digest}")
        template = with_labels(template, {"pod-template-hash": digest})
        spec = {"replicas": count, "selector": deployment.spec.get("selector"), "template": template}
        data = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": {"name": ref.name}, "spec": spec}
        self._api.create(Document(ref, data, deployment.origin, deployment.place), deployment.ref)
        if count:
            message = f"Scaled up replica set {ref.name} from 0 to {count}"
            self._cluster.event("Normal", "ScalingReplicaSet", deployment.ref, message)
