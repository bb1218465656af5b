"""The run in one sentence."""

from collections import Counter

from msgspec import Struct

from explorer.engine.reports.findings.model import Case, Finding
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
    total, running = len(wanted), sum(pod.status.phase in ("Running", "Succeeded") for pod in wanted)
    lasting = [finding for finding in findings if finding.resolved_at is None]
    every = "The pod runs" if total == 1 else f"All {total:,} pods run"
    if running < total and not history.nodes and not running:
        status, headline = "incomplete", f"There is no node to run {counted(total, 'pod')} on."
    elif running < total:
        verb = "does" if total - running == 1 else "do"
        status, headline = "failing", f"{total - running:,} of {counted(total, 'pod')} {verb} not run."
    elif lasting:
        status, problems = "failing", _tally(lasting)
        headline = f"{every}, but not all is well: {problems}." if total else f"No pod runs: {problems}."
    elif not total:
        status, headline = "incomplete", f"There is no pod to run on {counted(len(history.nodes), 'node')}."
    elif findings:
        status, headline = "healed", f"{every} in the end, after {_tally(findings)}."
    else:
        status, headline = "ok", f"{every}."
    return Verdict(status, headline, total, running)


def _tally(findings: list[Finding]) -> str:
    ((code, count),) = Counter(finding.code for finding in findings).most_common(1)
    others = len(findings) - count
    return counted(count, f"{code} failure") + (f" and {counted(others, 'other')}" if others else "")
