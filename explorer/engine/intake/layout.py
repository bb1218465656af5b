"""Finds the documents in a file, among the fences, prompts and notes that were pasted with them.

No character moves: what is forgiven is skipped, or replaced by a space. So an offset in a piece is an offset in the
file, and a line number is the user's own. Nothing is parsed here, and a dump is scanned only a few times.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from explorer.engine.intake import json_text

_COMMAND = r"(?:sudo +)?(?:kubectl(?:\.exe)?|kustomize|helm|oc|k|cat|microk8s|minikube) "
_PROMPT = (
    r"[$%❯➜λ›](?: |\r?$)|PS [^\n>]*>|[A-Z]:\\[^\n>]*>"
    r"|(?:\([\w.-]+\) )?\[?[\w.-]++@[\w.-]++[^\n$#%]{0,120}[$#%](?: |\r?$)"
    rf"|(?:[\w~/][^\n:]{{0,60}}?(?::[~/]\S{{0,80}} ?)?[$%#❯>] |> )?{_COMMAND}|EOF\r?$"
)
_CUT = (
    r"(?P<indent>{indent})(?:(?P<separator>---)(?=\s|\Z)|(?P<fence>```|~~~)|(?P<notes>NOTES:\r?$)"
    r"|(?P<helm>(?:HOOKS|MANIFEST|(?:USER-SUPPLIED|COMPUTED) VALUES):\r?$)"
    r"|(?P<warning>W(?:arning|ARNING): |[IWE]\d{{4}} \d\d:)|(?P<prompt>{prompt}))"
)
_NOISE = {"fence": "code fences", "prompt": "shell prompts", "warning": "warnings", "helm": "Helm's headings"}
_CONTENT = re.compile(r"^( *+)(?!#|---\s|%YAML|\s*$)", re.MULTILINE)
_JSON = re.compile(r"""(?:\s++|#.*|---(?=\s))*+(?=\{\s*["}]|\[\s*\{\s*")""")
_JSON_BELOW = re.compile(r'\n(?=\{\s*"(?:apiVersion|kind|clientVersion)")')
_OBJECT = re.compile(r"^([>\t ]*)(?:apiVersion|kind|Name):", re.MULTILINE)
_KEY = re.compile(r"^(?:[\s-]*[\w./\"'-]+:(?:\s|$)|\s*[{&])", re.MULTILINE)
_NO_BREAK = re.compile(r"[\xa0\u202f](?:(?<=[\n:-].)|(?<=[\n ] .))")
_HEAD = 2**16  # how far into a file its manner is looked for

Form = Literal["json", "other", "notes"]


class Piece(NamedTuple):
    """It starts at the start of a line, unless it is a JSON value that follows another."""

    line: int
    start: int
    end: int
    form: Form


class Layout:
    def __init__(self, text: str) -> None:
        self.dropped: dict[str, list[int]] = defaultdict(list)  # the lines, by what they are
        self.text = self._respaced(text)
        self._found: list[Piece] = []
        self._search = self._find_pieces()

    def of(self, piece: Piece) -> str:
        return self.text[piece.start : piece.end]

    def line_at(self, offset: int) -> int:
        block = offset // _HEAD
        return self._block_lines[block] + self.text.count("\n", block * _HEAD, offset)

    def offset_of(self, line: int) -> int:
        block = max(bisect_right(self._block_lines, line - 1) - 1, 0)
        offset = block * _HEAD
        for _ in range(line - self._block_lines[block]):
            offset = self.text.find("\n", offset) + 1 or len(self.text)
        return offset

    def piece_at(self, line: int) -> Piece | None:
        while not (self._found and self._found[-1].line > line) and self._find_next():
            pass
        index = bisect_right(self._found, line, key=lambda piece: piece.line)
        return self._found[index - 1] if index else None

    def scan(self) -> Iterator[Piece]:
        """The pieces, found as they are asked for, so that a reader that meets a limit stops early."""
        index = 0
        while index < len(self._found) or self._find_next():
            yield self._found[index]
            index += 1

    @cached_property
    def pieces(self) -> list[Piece]:
        return list(self.scan())

    def _find_next(self) -> bool:
        piece = next(self._search, None)
        if piece:
            self._found.append(piece)
        return piece is not None

    @cached_property
    def _block_lines(self) -> list[int]:
        lines = [1]
        for start in range(0, len(self.text), _HEAD):
            lines.append(lines[-1] + self.text.count("\n", start, start + _HEAD))
        return lines

    def _find_pieces(self) -> Iterator[Piece]:
        line, position = 1, 0
        for start, end, notes in self._regions():
            whole: list[tuple[int, int, Form]] = [(start, end, "notes")]
            for first, last, form in whole if notes else self._parts(start, end):
                if _CONTENT.search(self.text, first, last):
                    line, position = line + self.text.count("\n", position, first), first
                    yield Piece(line, first, last, form)

    def _respaced(self, text: str) -> str:
        if not text.isascii() and (found := _NO_BREAK.search(text)) and not json_text.is_valid(text):
            self.dropped["no-break spaces, read as spaces"].append(text.count("\n", 0, found.start()) + 1)
            text = text.replace("\xa0", " ").replace("\u202f", " ")
        first = _OBJECT.search(text, 0, _HEAD)
        if first and (mark := first[1].lstrip(" ")[:1]):
            margin = first[1].rstrip(" ")
            if mark == ">":
                self.dropped["the `>` that starts each line"].append(text.count("\n", 0, first.start()) + 1)
            text = re.sub(f"(?m)^{margin}", " " * len(margin), text)
        return text

    def _regions(self) -> Iterator[tuple[int, int, bool]]:
        """The stretches between cuts, and whether each is Helm's notes, whose examples are not to be applied."""
        text, start, notes = self.text, 0, False
        for cut in self._cuts():
            kind, at = cut.lastgroup or "", cut.start("indent")
            if cut["indent"] and self._is_within(start, at, len(cut["indent"]), kind):
                continue
            if notes and (kind in ("separator", "warning") or cut["indent"]):
                continue
            if at > start:
                yield start, at, notes
            notes = kind == "notes"
            end = text.find("\n", at) + 1 or len(text)
            if kind in _NOISE:
                self.dropped[_NOISE[kind]].append(self.line_at(at))
            # YAML may go on after `---` on the same line.
            start = at if notes or (kind == "separator" and not cut["indent"]) else end
        yield start, len(text), notes

    def _cuts(self) -> Iterator[re.Match[str]]:
        first = _OBJECT.search(self.text, 0, _HEAD)
        # Only a small or an indented file can have an indented cut, and the lines of a dump are many.
        indented = len(self.text) < _HEAD or (first and first[1])
        pattern = _CUT.format(indent=" *+" if indented else "(?! )", prompt=_PROMPT)
        if found := re.compile(pattern, re.MULTILINE).match(self.text):
            yield found
        yield from re.compile(rf"\n{pattern}", re.MULTILINE).finditer(self.text)

    def _is_within(self, start: int, at: int, indent: int, kind: str) -> bool:
        """Whether an indented line is part of a value, as a script's or a README's in a ConfigMap is."""
        content = _CONTENT.search(self.text, start, at)
        if content is None or indent <= len(content[1]):
            return False
        return kind != "fence" or bool(_KEY.match(self.text, content.start()) or _JSON.match(self.text, start, at))

    def _parts(self, start: int, end: int) -> Iterator[tuple[int, int, Form]]:
        text = self.text
        if text.startswith("---\napiVersion:", start):  # a stream may hold 200,000 of these
            yield start, end, "other"
            return
        while opening := _JSON.match(text, start, end) or _JSON_BELOW.search(text, start, end):
            spans = [*json_text.values(text, opening.end(), end)]
            if not spans:
                break
            yield start, opening.start(), "other"
            for first, last in spans:
                line_start = text.rfind("\n", max(first - 200, 0), first) + 1
                at_margin = (line_start or first < 200) and not text[line_start:first].strip()
                yield (line_start if at_margin else first), last, "json"
            start = _next_line(text, spans[-1][1], end)
        # A sentence or a table above a manifest.
        first_key = _KEY.search(text, start, end)
        if first_key and (content := _CONTENT.search(text, start, first_key.start())):
            line_start = text.rfind("\n", 0, first_key.end() - 1) + 1
            if text[line_start : line_start + 80].lstrip().startswith("apiVersion:") and content.start() < line_start:
                yield start, line_start, "other"
                start = line_start
        yield start, end, "other"


def _next_line(text: str, offset: int, end: int) -> int:
    """Past the end of the line at `offset`, if nothing else stands on it."""
    stop = text.find("\n", offset, end) + 1 or end
    return offset if text[offset:stop].strip() else stop
