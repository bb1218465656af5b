"""The run in one sentence."""

from collections import Counter

from msgspec import Struct

from explorer.engine.core.records.run import Notice
from explorer.engine.kube.pods import ContainerStatus, Pod
from explorer.engine.reports.change import Change
from explorer.engine.reports.findings.model import Case, Finding
from explorer.engine.reports.history import History
from explorer.engine.reports.wording import counted


class Verdict(Struct, frozen=True):
    status: str  # ok, healed, failing, or incomplete where the input leaves nothing to judge
    headline: str
    pods: int  # those that exist at the end, less the ones that were replaced
    running: int  # of those, the ones that run or have completed


def verdict(case: Case, findings: list[Finding]) -> Verdict:
    history = case.history
    wanted = [pod for pod in history.pods if pod.uid not in case.succession.replaced]
    wanted = [pod for pod in wanted if not (pod.snapshot and pod.owner and pod.status.phase == "Failed")]
    total, running = len(wanted), sum(map(_runs, wanted))
    lasting = [finding for finding in findings if finding.resolved_at is None]
    observed = [finding for finding in lasting if finding.observed]
    every = "The pod runs" if total == 1 else f"All {total:,} pods run"
    if observed and not history.nodes:
        status, headline = "failing", observed[0].summary
    elif running < total and not history.nodes and not running:
        status, headline = "incomplete", f"There is no node to run {counted(total, 'pod')} on."
    elif running < total:
        verb = "does" if total - running == 1 else "do"
        status, headline = "failing", f"{total - running:,} of {counted(total, 'pod')} {verb} not run."
        headline = "The pod does not run." if total == 1 else headline
    elif lasting:
        status, problems = "failing", _tally(lasting)
        headline = f"{every}, but not all is well: {problems}." if total else f"No pod runs: {problems}."
    elif not total:
        status, headline = "incomplete", _nothing_to_run(history)
    elif findings:
        status, headline = "healed", f"{every} in the end, after {_tally(findings)}."
    else:
        status, headline = "ok", f"{every}."
    change = Change(history, findings)
    blames = Counter(map(change.blame, lasting))
    return Verdict(status, headline + _blame(blames["already"], blames["change"]), total, running)


def _runs(pod: Pod) -> bool:
    crashing = any(each.state.kind == "waiting" or _crashed(each) for each in pod.status.containers)
    return pod.status.phase == "Succeeded" or (pod.status.phase == "Running" and not crashing)


def _crashed(container: ContainerStatus) -> bool:
    return container.state.kind == "terminated" and bool(container.state.exit_code)


def _nothing_to_run(history: History) -> str:
    if history.nodes:
        return f"There is no pod to run on {counted(len(history.nodes), 'node')}."
    if any(notice.level == "next" for notice in history.journal.of(Notice)):
        return "This names a symptom, not a cause."
    return "There is no node, and so no pod runs."


def _blame(already: int, caused: int) -> str:
    if not already:
        return " This change is the cause." if caused else ""
    if not caused:
        return " That was so before this change, which adds no failure."
    verb = "was" if already == 1 else "were"
    return f" This change causes {counted(caused, 'failure')}; {already:,} {verb} there before."


def _tally(findings: list[Finding]) -> str:
    ((code, count),) = Counter(finding.code for finding in findings).most_common(1)
    others = len(findings) - count
    return counted(count, f"{code} failure") + (f" and {counted(others, 'other')}" if others else "")
