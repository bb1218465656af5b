"""Reads the pages."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

import yaml
from markdown_it import MarkdownIt

FOLDER = Path(__file__).parent / "content"


@dataclass(frozen=True)
class Page:
    title: str
    summary: str
    codes: dict[str, Path | None]  # each code, or glob of codes, to its example
    html: str


@cache
def pages() -> list[Page]:
    found = []
    for path in sorted(FOLDER.glob("*/index.md")):
        _, front, body = path.read_text(encoding="utf-8").split("---\n", 2)
        matter = yaml.safe_load(front)
        codes = {code: example and path.parent / example for code, example in matter["codes"].items()}
        html = MarkdownIt("js-default").render(body)
        found.append(Page(matter["title"], matter["summary"], codes, html))
    return found


def page_for(code: str) -> tuple[Page, str] | None:
    """The page that explains a code, in any letter case, and the entry of its `codes` that matched."""
    matching = ((page, known) for page in pages() for known in page.codes if fnmatchcase(code.lower(), known.lower()))
    return next(matching, None)
