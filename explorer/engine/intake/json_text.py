"""JSON as kubectl reads it, and where its values stand in the text."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

Span = tuple[int, int]

_TRAILING = re.compile(r"trailing characters \(byte (\d+)\)")
_OPENING = re.compile(r"[\s,]*+(?=[{\[])")
_STRUCTURE = bytes.maketrans(b"[{]}", b"(())")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[{]}"'))
_BRACKETS_IN_TEXT = re.compile(rb'"[^"]*"')


class _List(msgspec.Struct):
    items: list[msgspec.Raw]


def number(value: float) -> int | float:
    """kubectl sends a whole number as an integer, however it was written, and one past 64 bits as a float."""
    if abs(value) < 2**63:
        return int(value) if value == int(value) else value
    if abs(value) < 1e308:
        return float(value)
    raise ValueError("JSON has no such number")


_decode = msgspec.json.Decoder(float_hook=lambda text: number(float(text))).decode
_skim = msgspec.json.Decoder(msgspec.Raw).decode


def load(encoded: bytes) -> Any:
    """Raises ValueError."""
    value = _decode(encoded)
    try:
        msgspec.msgpack.encode(value)  # the quickest search for an integer that is too long
    except OverflowError:
        return json.loads(encoded, parse_int=lambda text: number(int(text)), parse_float=lambda x: number(float(x)))
    return value


def nests_deeper(encoded: bytes, levels: int) -> bool:
    if encoded.count(b"{") + encoded.count(b"[") <= levels:
        return False
    marks = encoded.replace(b"\\\\", b"").replace(b'\\"', b"").translate(_STRUCTURE, _NOT_STRUCTURE)
    marks = _BRACKETS_IN_TEXT.sub(b"", marks.replace(b'""', b""))
    for _ in range(levels):
        if b"()" not in marks:
            break
        marks = marks.replace(b"()", b"")
    return b"()" in marks


def _one_byte_each(text: str) -> bytes:
    return text.encode("ascii", "replace")


def is_valid(text: str) -> bool:
    try:
        _skim(text)
    except (ValueError, RecursionError):
        return False
    return True


def values(text: str, start: int, end: int) -> Iterator[Span]:
    """The objects and arrays that stand one after another from `start`, as far as they are valid."""
    encoded, position = memoryview(_one_byte_each(text[start:end])), start
    while opening := _OPENING.match(text, position, end):
        first = opening.end()
        try:
            _skim(encoded[first - start :])
            position = end
        except (ValueError, RecursionError) as error:
            if not (trailing := _TRAILING.search(str(error))):
                return
            position = first + int(trailing[1]) - 1
        while text[position - 1].isspace():
            position -= 1
        yield first, position


def items(text: str) -> list[Span]:
    """Those of a List, if the text is one."""
    encoded = _one_byte_each(text)
    try:
        raws = msgspec.json.decode(encoded, type=_List).items
    except (ValueError, RecursionError):
        return []
    spans, position = [], encoded.find(b'"items"')
    raws.reverse()
    while raws:  # each is freed as its span is made, for a List of millions
        first = encoded.find(raw := raws.pop(), position)
        position = first + len(raw)
        spans.append((first, position))
    return spans
