"""Requests that the API server refused, whether the user's or a controller's."""

from collections.abc import Iterator
from functools import partial

from explorer.engine.core.api import Status
from explorer.engine.core.records.apiserver import Request
from explorer.engine.core.records.controllers import CreateRefused
from explorer.engine.kube.origin import Origin
from explorer.engine.reports.findings.model import Case, Explanation, Finding


def find(case: Case) -> Iterator[Finding]:
    history = case.history
    accepted = {(each.verb, each.ref): each.at for each in history.journal.of(Request) if not each.refusal}
    for request in history.journal.of(Request):
        if request.refusal:
            later = accepted.get((request.verb, request.ref), -1)
            yield Finding(
                code=request.refusal.reason,
                ref=request.ref,
                at=request.at,
                resolved_at=later if later > request.at else None,
                summary=f"The API server refused to {request.verb} {request.ref.target}.",
                explain=partial(_explain, request.refusal, request.origin),
            )
    for refused in {each.owner: each for each in reversed(history.journal.of(CreateRefused))}.values():
        owner = history.root(refused.owner) or refused.owner
        yield Finding(
            code=refused.refusal.reason,
            ref=refused.owner,
            owner=owner,
            at=refused.at,
            summary=f"The API server refused the pods of {owner.target}.",
            explain=partial(_explain, refused.refusal, refused.origin),
        )


def _explain(refusal: Status, origin: Origin | None, group: list[Finding]) -> Explanation:
    origins = [("The refused object", origin.child("metadata"))] if origin else []
    return Explanation(title=group[0].summary, message=refusal.message, origins=origins)
