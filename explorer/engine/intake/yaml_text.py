"""YAML as kubectl reads it: the scalars of go-yaml v2, and then only what JSON can hold.

ryaml is ten times as fast as PyYAML's events, but resolves some scalars otherwise and cannot bound aliases. So it gets
only text in which nothing doubtful is found. A test holds the two readers to the same values.
"""

import base64
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import msgspec
import ryaml
import yaml

from explorer.engine.core.limits import Limits
from explorer.engine.intake import json_text

_WORDS: dict[str, bool | None] = {"": None, "~": None}
for _meaning, _words in ((True, "y yes on true"), (False, "n no off false"), (None, "null")):
    _WORDS |= {form: _meaning for word in _words.split() for form in (word, word.title(), word.upper())}
_INTEGER = re.compile(r"[-+]?(?:(0[0-7]+)|0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|0|[1-9][0-9]{0,300})")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")
_TAG = "tag:yaml.org,2002:"
_DOUBTFUL = re.compile(
    r"[ \t\n\[{,](?=[-+.0-9yYnN<&!?:])(?:<<|&[\w-]|![\w!< ]|(?:[-?:] +){20}|\d{4}-\d\d?-\d"
    r"|(?:[yYnN]|[-+]?(?:\.\w[\w+-]*+|0[\w]++|\d[\d_]*+(?::[\d:._]*\d|_|(?:\.[\d_]*+)?[eE][-+]?[\d_]++)"
    r"|\d[\d_]*+\.\d*+(?=:)|[\d_]{19,}))[ \t]*+(?:[,\]}#\r\n]|:(?!\S)|\Z))"
)
_MOST_FLOW = 1000  # ryaml's time is quadratic in the depth of brackets
_ITEMS = re.compile(r"^items:[ \t]*\r?\n(?:[ \t]*(?:#.*)?\r?\n)*+( *)- ", re.MULTILINE)


class Unreadable(Exception):
    def __init__(self, offset: int, cause: str) -> None:
        self.offset, self.cause = offset, cause


class UnknownAlias(Unreadable):
    pass


class PastLimit(Unreadable):
    pass


def too_deep(offset: int, limits: Limits) -> PastLimit:
    return PastLimit(offset, f"values are nested more than {limits.nesting} deep, which is the limit")


def scalar(text: str) -> Any:
    """The value of text that stands with no quotes. Raises ValueError."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789":
        return text
    digits = text if text[0] == "." else text.replace("_", "")
    if whole := _INTEGER.fullmatch(digits):
        return json_text.number(int(digits, 8 if whole[1] else 0))
    if _NOT_FINITE.fullmatch(text):
        raise ValueError(text)
    return json_text.number(float(digits)) if _FLOAT.fullmatch(digits) and abs(float(digits)) < 1e308 else text


def items(text: str) -> list[json_text.Span]:
    """Those of a List in block style, if the text is one. Each begins at its dash's line."""
    found = _ITEMS.search(text)
    if not found:
        return []
    starts, end = [found.start(1)], len(text)
    margin = len(found[1])
    for line in re.compile(rf"\n(?! {{{margin + 1}}})(?: {{{margin}}}(-)\s| *[^\s#])").finditer(text, found.end()):
        if not line[1]:
            end = line.start() + 1
            break
        starts.append(line.start() + 1)
    return list(pairwise([*starts, end]))


class Reader:
    """Reads the documents of one input, which share the limit on aliases."""

    def __init__(self, limits: Limits) -> None:
        self._limits, self._aliased = limits, 0

    def load(self, text: str) -> Any:
        """Raises Unreadable."""
        if not _DOUBTFUL.search(" " + text) and _flow_collections(text) < _MOST_FLOW:
            try:
                encoded = msgspec.json.encode(ryaml.loads(text))  # which makes keys text, or fails
                if not json_text.nests_deeper(encoded, self._limits.nesting):
                    return json_text.load(encoded)
            except (ryaml.InvalidYamlError, ValueError, TypeError, RecursionError):
                pass  # the exact reader takes it, or says what is wrong
        return self.load_exactly(text)

    def load_exactly(self, text: str) -> Any:
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # each value, its size and its height
        self._size = self._deepest = 0
        events: Iterator[Any] = yaml.parse(text, yaml.CSafeLoader)
        try:
            starts: Iterator[Any] = (event for event in events if type(event) is yaml.DocumentStartEvent)
            documents = [(event.start_mark.index, self._value(next(events), events, 0)) for event in starts]
        except yaml.MarkedYAMLError as error:
            deep = "maximum nesting depth" in str(error.problem)  # the scanner reads ahead of our own count
            raise too_deep(_offset(error, text), self._limits) if deep else _explained(error, text) from None
        except yaml.reader.ReaderError as error:
            offset = len(text.encode()[: error.position].decode(errors="ignore"))
            raise Unreadable(offset, f"this is not valid YAML: {error.reason}") from None
        documents = [each for each in documents if each[1] is not None]
        if documents[1:]:
            raise Unreadable(documents[1][0], "a second document starts here; put `---` on a line of its own")
        return documents[0][1] if documents else None

    def _value(self, event: Any, events: Iterator[Any], depth: int) -> Any:
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self._alias(event, depth)
        size, deepest = self._size, self._deepest
        self._size, self._deepest = size + 1, depth
        if kind is yaml.ScalarEvent:
            value = _scalar_of(event)
            self._size += len(event.value) // 64
        elif depth >= self._limits.nesting:
            raise too_deep(event.start_mark.index, self._limits)
        elif kind is yaml.MappingStartEvent:
            value = self._mapping(events, depth + 1)
        else:
            value = []
            while type(item := next(events)) is not yaml.SequenceEndEvent:
                value.append(self._value(item, events, depth + 1))
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size, self._deepest - depth
        self._deepest = max(deepest, self._deepest)
        return value

    def _mapping(self, events: Iterator[Any], depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while type(event := next(events)) is not yaml.MappingEndEvent:
            key, value = self._value(event, events, depth), self._value(next(events), events, depth)
            if key == "<<" and not getattr(event, "style", None):
                # Unlike in YAML's specification, it overrides the keys that were written before it.
                for merged in reversed(value) if isinstance(value, list) else [value]:
                    if not isinstance(merged, dict):
                        raise Unreadable(event.start_mark.index, "`<<` takes a mapping, or a list of mappings")
                    mapping |= merged
            elif isinstance(key, str | int | float):
                mapping[key if isinstance(key, str) else str(key).lower()] = value
            else:
                raise Unreadable(event.start_mark.index, "this is not valid YAML: a key must be text")
        return mapping

    def _alias(self, event: Any, depth: int) -> Any:
        offset, most = event.start_mark.index, self._limits.alias_values
        if event.anchor not in self._anchors:
            cause = f"the alias *{event.anchor} needs its anchor &{event.anchor} above it, in the same document"
            raise UnknownAlias(offset, cause)
        value, size, height = self._anchors[event.anchor]
        self._size, self._aliased = self._size + size, self._aliased + size
        self._deepest = max(self._deepest, depth + height)
        if self._aliased > most:
            raise PastLimit(offset, f"aliases expand to more than {most:,} values, which is the limit")
        if self._deepest > self._limits.nesting:
            raise too_deep(offset, self._limits)
        return value


def _flow_collections(text: str) -> int:
    if len(text) < _MOST_FLOW:
        return 0
    return text.count("[") + text.count("{") - text.count("{}") - text.count("[]")


def _scalar_of(event: Any) -> Any:
    tag = (event.tag or "").removeprefix(_TAG)
    try:
        if tag == "binary":
            return base64.b64decode(event.value).decode(errors="replace")
        resolved = tag in ("int", "float", "bool", "null") or not (tag or event.style)
        return scalar(event.value) if resolved else event.value
    except ValueError:
        raise Unreadable(event.start_mark.index, f"{event.value[:40]} has no value in JSON; put it in quotes") from None


def _offset(error: Any, text: str) -> int:
    offset: int = error.problem_mark.index
    if error.context_mark and (offset >= len(text.rstrip()) or "simple key" in error.context):
        offset = error.context_mark.index  # where the thing that never ends began
    return min(offset, max(len(text.rstrip()) - 1, 0))


def _explained(error: Any, text: str) -> Unreadable:
    offset = _offset(error, text)
    line = text[text.rfind("\n", 0, offset) + 1 : offset + 1]
    if "\t" in line[: len(line) - len(line.lstrip())]:
        return Unreadable(offset, "this is not valid YAML: the line is indented with a tab; use spaces")
    return Unreadable(offset, f"this is not valid YAML: {', '.join(filter(None, (error.context, error.problem)))}")
