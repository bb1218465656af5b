"""Gathers every family's findings, and groups the like ones."""

from explorer.discovery import members
from explorer.engine.reports.findings.model import Case, Finding


def findings(case: Case) -> list[Finding]:
    found = [finding for find in members("explorer.engine.reports.findings", "find") for finding in find(case)]
    return sorted(found, key=lambda finding: finding.at)


def grouped(found: list[Finding]) -> list[list[Finding]]:
    """Earliest first, so that a cause comes before its symptoms; what has healed goes last."""
    groups: dict[object, list[Finding]] = {}
    for finding in found:
        groups.setdefault((finding.code, finding.owner or finding.ref, finding.likeness), []).append(finding)
    return sorted(groups.values(), key=lambda group: all(each.resolved_at is not None for each in group))
