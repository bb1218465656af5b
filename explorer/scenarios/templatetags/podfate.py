"""Tags and filters that every template has."""

from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec
from django import template
from django.urls import reverse

from explorer.engine.kube import quantity, times
from explorer.engine.reports.findings.model import Bar
from explorer.scenarios.charts import Figure

register = template.Library()
register.filter("spoken", times.spoken)


@register.filter
def amount(count: int, resource: str) -> str:
    return quantity.human(resource, count)


@register.inclusion_tag("components/bar.html")
def bar(shown: Bar) -> dict[str, Any]:
    total = sum(segment.amount for segment in shown.segments)
    scale = max(total, shown.limit, 1)
    return {
        "bar": shown,
        "total": total,
        "over": total > shown.limit,
        "difference": abs(total - shown.limit),
        "limit_at": f"{100 * shown.limit / scale:.3f}",
        "segments": [(segment, f"{100 * segment.amount / scale:.3f}") for segment in shown.segments],
    }


@cache
def _plotly_url() -> str:
    return reverse("plotly", args=[version("plotly")])


@register.inclusion_tag("components/chart.html")
def chart(figure: Figure, label: str, timed: bool = False) -> dict[str, Any]:
    """A `timed` chart has seconds of the run on its x axis."""
    drawn = {"figure": msgspec.json.encode(figure).decode(), "height": figure["layout"]["height"]}
    return drawn | {"label": label, "timed": timed, "library": _plotly_url()}


@register.inclusion_tag("components/command.html")
def command(text: str) -> dict[str, str]:
    return {"text": text}
