"""Implements `core.api.Api` over the store."""

from collections import Counter

import msgspec
from msgspec.structs import replace

from explorer.engine.apiserver import admission, defaults, patch, refusals, workload_defaults
from explorer.engine.core.cluster import Cluster
from explorer.engine.core.draws import draw, name_suffix
from explorer.engine.core.errors import InputError
from explorer.engine.core.inputs import Document
from explorer.engine.kube import podjson
from explorer.engine.kube.objects import WORKLOAD_KINDS, Json, Object, Ref, controller_of, dig
from explorer.engine.kube.origin import Origin
from explorer.engine.kube.pods import MIRROR_ANNOTATION, Deletion, Pod
from explorer.engine.kube.podspec import PodSpec
from explorer.engine.kube.quantity import QuantityError

_LONGEST_PREFIX = 58


class ApiServer:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._store, self._clock = cluster, cluster.store, cluster.clock
        self._serials: Counter[int] = Counter()
        self._specs: dict[tuple[str, bool, bytes], PodSpec] = {}

    def restore(self, document: Document) -> Object | Pod:
        metadata = document.data.get("metadata") or {}
        created = podjson.moment(metadata.get("creationTimestamp"), self._cluster.epoch) or 0
        owner = controller_of(metadata, document.ref.namespace)
        if document.ref.kind != "Pod":
            restored = replace(self._object(document, owner), created=created, snapshot=True)
            self._store.put(restored)
            return restored
        status = podjson.read_status(document.data.get("status") or {}, self._cluster.epoch)
        pod = self._pod(document, owner, trusted=True)
        pod = replace(pod, uid=metadata.get("uid") or pod.uid, created=created, status=status, snapshot=True)
        self._store.put_pod(pod)
        return pod

    def create(self, document: Document, owner: Ref | None = None) -> Object | Pod:
        self._check_name(document.ref)
        if document.ref.kind == "Pod":
            pod = self._pod(document, owner, trusted=False)
            self._store.put_pod(pod)
            return pod
        made = self._object(document, owner)
        if made.kind == "Job":
            made = replace(made, data=workload_defaults.with_job_selector(made.data, made.name, made.uid))
        self._specs.clear()  # the new object may be a policy that admits pods differently
        self._store.put(made)
        return made

    def create_pod(self, owner: Object, template: Json, origin: Origin | None, name: str = "") -> Pod:
        document = Document(Ref("Pod", owner.namespace, name), template, origin, owner.place)
        self._check_name(document.ref)
        pod = self._pod(document, owner.ref, trusted=False)
        self._store.put_pod(pod)
        return pod

    def static_pod(self, document: Document, node: str) -> Pod:
        pod = self._pod(document, Ref("Node", "", node), trusted=True)
        annotations = pod.annotations | {MIRROR_ANNOTATION: pod.uid, "kubernetes.io/config.source": "file"}
        return replace(pod, node=node, metadata=pod.metadata | {"annotations": annotations})

    def delete(self, ref: Ref, grace: int | None = None) -> None:
        if ref.kind != "Pod":
            if not self._store.get(ref):
                raise refusals.not_found(ref)
            self._store.remove(ref)
            return
        pod = self._store.pods.get(f"{ref.namespace}/{ref.name}")
        if pod is None:
            raise refusals.not_found(ref)
        grace = pod.spec.grace_seconds if grace is None else grace
        if pod.finished or grace == 0 or not self._store.node(pod.node):
            self._store.remove_pod(pod.key)
        elif pod.deletion is None:
            self._store.put_pod(replace(pod, deletion=Deletion(self._clock.now, grace)))

    def in_snapshot(self, ref: Ref) -> bool:
        there = self._store.get(ref)
        return there is not None and there.snapshot

    def apply(self, document: Document) -> str:
        old = self._store.get(document.ref)
        if old is None:
            self.create(document)
            return "created"
        data = self._defaulted(old.kind, patch.three_way(old.data, document.data, {"spec": old.spec}))
        if data == old.data:
            return "unchanged"
        self._store.put(replace(old, data=data, origin=document.origin))
        return "updated"

    def patch(self, ref: Ref, body: Json) -> None:
        if ref.kind == "Pod":
            pod = self._find_pod(ref)
            changed = patch.strategic({"metadata": pod.metadata | {"labels": pod.labels}, "spec": pod.spec.data}, body)
            spec = pod.spec if changed["spec"] == pod.spec.data else PodSpec(defaults.pod_spec(changed["spec"]))
            labels, generation = dig(changed, "metadata", "labels") or {}, pod.generation + (spec is not pod.spec)
            self._store.put_pod(
                replace(pod, spec=spec, labels=labels, metadata=changed["metadata"], generation=generation)
            )
            return
        old = self._store.get(ref)
        if old is None:
            raise refusals.not_found(ref)
        self._specs.clear()
        self._store.put(replace(old, data=self._defaulted(ref.kind, patch.strategic(old.data, body))))

    def scale(self, ref: Ref, replicas: int) -> None:
        self.patch(ref, {"spec": {"replicas": replicas}})

    def resize(self, ref: Ref, body: Json) -> None:
        self.patch(ref, body)

    def _find_pod(self, ref: Ref) -> Pod:
        pod = self._store.pods.get(f"{ref.namespace}/{ref.name}")
        if pod is None:
            raise refusals.not_found(ref)
        return pod

    def _defaulted(self, kind: str, data: Json) -> Json:
        try:
            if kind in WORKLOAD_KINDS:
                return workload_defaults.workload(kind, data)
            return defaults.node(data) if kind == "Node" else data
        except QuantityError as error:
            raise refusals.bad_request(kind, str(error)) from None

    def _check_name(self, ref: Ref) -> None:
        if self._store.get(ref) or (ref.kind == "Pod" and f"{ref.namespace}/{ref.name}" in self._store.pods):
            raise refusals.already_exists(ref)

    def _uid(self, place: int, serial: int) -> str:
        return f"{place:08x}-0000-4000-8000-{serial:012x}"

    def _object(self, document: Document, owner: Ref | None) -> Object:
        data = self._defaulted(document.ref.kind, document.data)
        uid = (data.get("metadata") or {}).get("uid") or self._uid(document.place, 2**40 + self._store.revision)
        return Object(document.ref, data, uid, self._clock.now, document.place, document.origin, owner)

    def _pod(self, document: Document, owner: Ref | None, *, trusted: bool) -> Pod:
        ref, place, origin, limit = document.ref, document.place, document.origin, self._cluster.limits.pods
        if len(self._store.pods) >= limit:
            cause = f"the run needs more than {limit:,} pods, which is the limit"
            raise InputError(origin.file if origin else None, origin.line if origin else None, cause)
        metadata, given = document.data.get("metadata") or {}, document.data.get("spec") or {}
        serial = self._serials[place]
        self._serials[place] += 1
        if not ref.name:
            prefix = f"{owner.name}-" if owner else metadata.get("generateName") or ""
            ref = self._generate_name(ref.namespace, prefix[:_LONGEST_PREFIX], place, serial)
        likeness = (ref.namespace, trusted, msgspec.json.encode(given))
        if likeness not in self._specs:
            self._specs[likeness] = admission.admit(self._cluster, ref, given, trusted=trusted)
        key, uid, labels = f"{ref.namespace}/{ref.name}", self._uid(place, serial), metadata.get("labels") or {}
        spec, node = self._specs[likeness], given.get("nodeName") or ""
        return Pod(ref, key, uid, spec, labels, metadata, self._clock.now, place, serial, origin, owner, node)

    def _generate_name(self, namespace: str, prefix: str, place: int, serial: int) -> Ref:
        number = draw(self._cluster.scenario.seed, "name", place, serial)
        while f"{namespace}/{(name := prefix + name_suffix(number))}" in self._store.pods:
            number += 1
        return Ref("Pod", namespace, name)
