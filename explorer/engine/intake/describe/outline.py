"""The shape that all `kubectl describe` output has: `Key: value` lines, nested by indentation, and tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime

from explorer.engine.kube.objects import Json

START = re.compile(r"^([ \t]*)Name:[ \t]+(\S+)\s*$", re.MULTILINE)
_ENTRY = re.compile(r"([^:]+):(?:\s+(.*))?")
_ABSENT = ("<none>", "<unset>", "<nil>", "<unknown>")


@dataclass(slots=True)
class Entry:
    """A line, with those that are indented under it. One that is missing is empty and false."""

    line: int = 0
    text: str = ""
    key: str = ""
    value: str = ""
    children: list["Entry"] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.text)

    def __getitem__(self, key: str) -> "Entry":
        return next((child for child in self.children if child.key == key), Entry())

    @property
    def lines(self) -> list[str]:
        """A value that is a list."""
        return [each for each in (self.value, *(child.text for child in self.children)) if each]

    @property
    def fields(self) -> dict[str, str]:
        return {child.key: child.value for child in self.children if child.key and child.value}

    @property
    def pairs(self) -> dict[str, str]:
        """Labels, or annotations. An annotation that spans lines is left out."""
        matches = (re.fullmatch(r"([\w./-]+)(?:=|: )(.*)", line) for line in self.lines)
        return {found[1]: found[2] for found in matches if found}

    @property
    def number(self) -> int | None:
        return int(self.value) if re.fullmatch(r"-?[0-9]{1,10}", self.value) else None

    def descendants(self) -> Iterator["Entry"]:
        pending = self.children[::-1]
        while pending:
            yield (entry := pending.pop())
            pending += reversed(entry.children)


def outlines(text: str, first_line: int) -> Iterator[Entry]:
    """One for each object. Its value is the name, and its children are the other lines at the margin."""
    if not START.search(text):
        return
    root, margin = None, 0
    stack: list[tuple[int, Entry]] = []
    for number, line in enumerate(text.expandtabs().split("\n"), first_line):
        content = line.strip()
        if content in ("", "...", "…"):
            continue
        indent, found = len(line) - len(line.lstrip()), _ENTRY.fullmatch(content)
        key, value = (found[1], found[2] or "") if found else ("", "")
        entry = Entry(number, content, key, "" if value in _ABSENT else value)
        if key == "Name" and START.match(line) and (root is None or indent <= margin):
            if root:
                yield root
            root, margin, stack = entry, indent, [(-1, entry)]
        elif root:
            while stack[-1][0] >= indent:
                stack.pop()
            stack[-1][1].children.append(entry)
            stack.append((indent, entry))
    if root:
        yield root


def timestamp(text: str) -> str | None:
    try:
        moment = parsedate_to_datetime(text)
        return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if moment.tzinfo else None
    except (ValueError, OverflowError):
        return None


def present(**fields: object) -> Json:
    return {key: value for key, value in fields.items() if value not in (None, "", [], {})}
