"""`FailedScheduling`: no node passed the scheduler's filters."""

from collections.abc import Iterator
from functools import partial

from explorer.engine.core.records.scheduler import Attempt
from explorer.engine.kube import nodes
from explorer.engine.kube.quantity import human
from explorer.engine.kube.times import spoken
from explorer.engine.reports.findings.evidence import holder_segments, request_origins, subject
from explorer.engine.reports.findings.model import Bar, Case, Explanation, Finding, Segment, Table
from explorer.engine.reports.history import History
from explorer.engine.reports.views import scheduler_views, share
from explorer.engine.reports.wording import resource_name


def find(case: Case) -> Iterator[Finding]:
    for uid, attempts in case.history.attempts.items():
        if failed := [attempt for attempt in attempts if not attempt.node]:
            pod, last = case.history.pod(uid), failed[-1]
            yield Finding(
                code="FailedScheduling",
                ref=pod.ref,
                owner=case.history.workload(pod),
                uid=uid,
                at=failed[0].at,
                resolved_at=attempts[-1].at if attempts[-1].node else case.succession.healed_at.get(uid),
                summary="No node can take it." if last.nodes else "There is no node to run it on.",
                facts={"nodes": last.nodes, "reasons": last.reasons or {}},
                likeness=tuple(last.reasons or ()),
                explain=partial(_explain, case.history, last),
            )


def _explain(history: History, attempt: Attempt, group: list[Finding]) -> Explanation:
    pod, reasons, then = history.pod(attempt.uid), attempt.reasons or {}, history.until(attempt.at)
    told = Explanation(title=f"The scheduler found no node for {subject(group)}.", message=attempt.message)
    held = scheduler_views(then)
    for resource, request in pod.spec.requests.items():
        if f"Insufficient {resource}" in reasons:
            room = {name: nodes.allocatable(node).get(resource, 0) for name, node in then.nodes.items()}
            free = {name: room[name] - sum(share(each, resource) for each in held[name].values()) for name in room}
            best = max(free, key=free.__getitem__)
            segments = [*holder_segments(then, held[best], resource), Segment("the waiting pod", request, "asked")]
            told.bars.append(Bar(f"{best}, the node with most free", resource, room[best], segments))
            told.paragraphs.append(
                f"It asks for {human(resource, request)} of {resource_name(resource)}, and the most that any node "
                f"has free is {human(resource, max(free[best], 0))}."
            )
            told.origins += [("The pod's request", origin) for origin in request_origins(pod, resource)]
    if len(reasons) > 1:
        told.tables.append(Table(["Reason", "Nodes"], [[reason, str(count)] for reason, count in reasons.items()]))
    if group[0].resolved_at is not None:
        told.paragraphs.append(f"The wait ended at {spoken(group[0].resolved_at)}.")
    return told
