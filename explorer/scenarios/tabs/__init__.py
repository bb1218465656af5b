"""The tabs under the findings. Each module here has a `TAB`, and a template in scenarios/tabs/ named by its slug."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from django.http import QueryDict

from explorer.discovery import members
from explorer.engine.reports.history import History
from explorer.engine.result import Outcome
from explorer.scenarios.models import Scenario

_SHARED = ("pod", "t", "ns", "q")  # the parameters that go with the reader from tab to tab


@dataclass
class View:
    """What the reader is looking at. All of it is in the URL."""

    scenario: Scenario
    outcome: Outcome
    query: QueryDict

    @property
    def history(self) -> History:
        return self.outcome.history

    @cached_property
    def at(self) -> int:
        """The time cursor: `t` seconds, or else the end."""
        try:
            return min(max(round(float(self.query.get("t", "")) * 1000), 0), self.history.end)
        except (ValueError, OverflowError):
            return self.history.end

    @cached_property
    def now(self) -> History:
        """The history up to the cursor."""
        return self.history.until(self.at)

    @property
    def pod(self) -> str:
        """The selected pod's key, if any."""
        return self.query.get("pod", "")

    def shows(self, namespace: str, name: str) -> bool:
        """Whether an object passes the reader's filters: `ns` for a namespace, and `q` for part of a name."""
        return self.query.get("ns", "") in ("", namespace) and self.query.get("q", "") in name

    def url(self, **changes: object) -> str:
        """This view with some parameters changed. One that is empty or None is dropped."""
        kept = {key: self.query.get(key) for key in (_SHARED if "tab" in changes else self.query)}
        query = urlencode({key: value for key, value in (kept | changes).items() if value not in (None, "")})
        return f"{self.scenario.get_absolute_url()}?{query}"


@dataclass(frozen=True)
class Tab:
    slug: str
    label: str
    order: int
    context: Callable[[View], dict[str, Any]]

    @property
    def template(self) -> str:
        return f"scenarios/tabs/{self.slug}.html"


def context(view: View) -> dict[str, Any]:
    tabs: list[Tab] = sorted(members(__name__, "TAB"), key=lambda tab: tab.order)
    active = next((tab for tab in tabs if tab.slug == view.query.get("tab")), tabs[0])
    links = [(tab, view.url(tab=tab.slug)) for tab in tabs]
    return {"view": view, "tabs": links, "tab": active, "panel": active.context(view)}
