"""Plays the input's objects and the Scenario's steps as requests, and records how each was answered."""

from collections.abc import Callable
from dataclasses import dataclass

from explorer.engine.apiserver.server import ApiServer
from explorer.engine.controllers.manager import ControllerManager
from explorer.engine.core.api import Refused
from explorer.engine.core.cluster import Cluster
from explorer.engine.core.gaps import GapFinder
from explorer.engine.core.inputs import Document
from explorer.engine.core.records.apiserver import Request
from explorer.engine.core.scenario import Step
from explorer.engine.intake.kinds import CREATION_ORDER
from explorer.engine.intake.reading import document
from explorer.engine.kube.objects import CLUSTER_SCOPED, Ref
from explorer.engine.kube.origin import Origin
from explorer.engine.kubelet.fleet import Fleet

_KINDS = {kind.lower(): kind for kind in CREATION_ORDER}


@dataclass
class Player:
    cluster: Cluster
    api: ApiServer
    controllers: ControllerManager
    kubelets: Fleet
    gaps: GapFinder

    def submit(self, given: Document) -> None:
        self.gaps.check(given)
        if given.snapshot:
            self.api.restore(given)
        else:
            self._request("create", given.ref, given.origin, lambda: self.api.create(given))

    def play(self, step: Step, origin: Origin | None, place: int) -> None:
        ((verb, target),) = step.actions
        namespace = step.namespace or self.cluster.scenario.namespace
        if verb == "create":
            self.submit(document(target, origin and origin.child("create"), place, namespace))
            return
        written, name = target.split("/")
        kind = _KINDS.get(written.lower(), written)
        ref = Ref(kind, "" if kind in CLUSTER_SCOPED else namespace, name)
        match verb:
            case "delete":
                self._request(verb, ref, origin, lambda: self.api.delete(ref))
            case _:
                self.cluster.unmodelled(ref, f"steps.{verb}", f"The step `{verb}` is not played.", origin)

    def _request(self, verb: str, ref: Ref, origin: Origin | None, make: Callable[[], object]) -> None:
        refusal = None
        try:
            make()
        except Refused as refused:
            refusal = refused.status
        self.cluster.journal.add(Request(self.cluster.clock.now, verb, ref, origin, refusal))
