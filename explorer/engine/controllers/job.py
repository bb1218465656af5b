"""Runs a Job's pods to completion, and replaces failed ones with back-off."""

from collections import defaultdict

from explorer.engine.controllers.pod_control import PodControl, with_labels
from explorer.engine.controllers.workqueue import WorkQueue
from explorer.engine.core.cluster import Cluster
from explorer.engine.kube.objects import Object
from explorer.engine.kube.times import MINUTE, SECOND

_FIRST_BACKOFF, _LONGEST_BACKOFF = 10 * SECOND, 10 * MINUTE


class JobController:
    def __init__(self, cluster: Cluster, control: PodControl) -> None:
        self._cluster, self._control = cluster, control
        # Each Job's finished pods, with their phase and time. They still count after garbage collection.
        self._finished: dict[str, dict[str, tuple[str, int]]] = defaultdict(dict)
        WorkQueue(cluster, "Job", self._sync)

    def _sync(self, job: Object) -> int | None:
        if any(each.get("type") in ("Complete", "Failed") for each in job.status.get("conditions") or ()):
            return None
        store, now, finished = self._cluster.store, self._cluster.clock.now, self._finished[job.uid]
        for pod in store.pods_of(job.ref, finished=True):
            finished.setdefault(pod.uid, (pod.status.phase, now))
        failures = [at for phase, at in finished.values() if phase == "Failed"]
        succeeded, active = len(finished) - len(failures), store.pods_of(job.ref)
        parallelism, completions = job.spec.get("parallelism", 1), job.spec.get("completions")
        if len(failures) > job.spec.get("backoffLimit", 6):
            for pod in active:
                self._control.delete(job, pod)
            self._end(job, "Failed", "Warning", "BackoffLimitExceeded", "Job has reached the specified backoff limit")
            return None
        left = (0 if succeeded else parallelism) if completions is None else completions - succeeded
        if left <= 0 and not active:
            self._end(job, "Complete", "Normal", "Completed", "Job completed")
            return None
        if failures and now < (retry := failures[-1] + min(_FIRST_BACKOFF << len(failures) - 1, _LONGEST_BACKOFF)):
            return retry
        template = with_labels(job.spec.get("template") or {}, {"batch.kubernetes.io/job-name": job.name})
        for missing in range(min(parallelism, left) - len(active), 0, -1):
            if not self._control.create(job, template, missing):
                break
        return None

    def _end(self, job: Object, condition: str, kind: str, reason: str, message: str) -> None:
        self._cluster.store.put(job.with_status(conditions=[{"type": condition, "status": "True", "reason": reason}]))
        self._cluster.event(kind, reason, job.ref, message)
