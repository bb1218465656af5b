"""The input's files as text, and the lines on which values stand."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

import yaml

from explorer.engine.core.errors import InputError
from explorer.engine.core.limits import DEFAULT_LIMITS, MEBIBYTE, SIZE_SETTING, Limits
from explorer.engine.intake import json_text, yaml_text
from explorer.engine.intake.layout import Layout, Piece
from explorer.engine.kube.origin import Origin, Path

Text = str | bytes | Mapping[str, str | bytes]

UNNAMED = "input"
_GZIP = b"\x1f\x8b"
_BARE_RETURN = re.compile(r"\r(?!\n)")
_LARGE = 2**16
_LARGEST_COMPOSED = 8 * MEBIBYTE  # nodes take fifty times the room of their text
_HALF = re.compile(r"\\u[dD][89a-fA-F]")


def decode(name: str, content: str | bytes, most: int = DEFAULT_LIMITS.input_bytes) -> str:
    """A file's text. Gzip is unpacked, up to `most` bytes."""
    try:
        if isinstance(content, str):
            if not content.isascii():
                content.encode()  # half a surrogate pair could be neither parsed nor stored
            text = content.removeprefix("\ufeff")
        else:
            content = _unpack(name, content, most) if content.startswith(_GZIP) else content
            text = content.decode(json.detect_encoding(content))
    except (UnicodeDecodeError, UnicodeEncodeError) as error:
        before = error.object[: error.start]
        line = 1 + (before.count("\n") if isinstance(before, str) else before.count(b"\n"))
        raise InputError(name, line, "this is not UTF-8 or UTF-16 text; save it as UTF-8") from None
    return _BARE_RETURN.sub("\n", text)  # YAML takes one for the end of a line


def _unpack(name: str, content: bytes, most: int) -> bytes:
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(content)).read(max(most, 0) + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(name, None, f"this gzip file is damaged or cut short: {error}") from None
    if len(unpacked) > most:
        raise too_large(name, most)
    return unpacked


def too_large(name: str, most: int) -> InputError:
    size = f"{most / MEBIBYTE:,.0f} MB" if most >= MEBIBYTE else f"{most:,} bytes"
    return InputError(name, None, f"the input is larger than the limit of {size}; {SIZE_SETTING} raises it")


class Composed(NamedTuple):
    """The document, or the item of a large List, that holds a value."""

    offset: int  # in the file, of index 0 in the node's marks
    node: yaml.Node
    path: Path  # from the node to the value


class Sources:
    def __init__(self, text: Text, limits: Limits = DEFAULT_LIMITS) -> None:
        self.files: dict[str, str] = {}
        size = 0
        for name, content in ({UNNAMED: text} if isinstance(text, str | bytes) else text).items():
            self.files[name] = decode(name, content, limits.input_bytes)
            size += len(self.files[name])
            # Text that was stored under a higher limit must still open; `read` refuses to run it.
            if size > limits.input_bytes and isinstance(content, bytes):
                raise too_large(name, limits.input_bytes)
        self.layout: Callable[[str], Layout] = cache(lambda file: Layout(self.files[file]))
        self.items = lru_cache(maxsize=256)(self._items)
        self._node = lru_cache(maxsize=64)(self._compose_span)

    def compose(self, origin: Origin) -> Composed | None:
        """None for text that is no YAML or JSON document, such as `kubectl describe` output."""
        piece = self.layout(origin.file).piece_at(origin.line)
        if piece is None or piece.line != origin.line:
            return None
        match origin.path:
            case ("items", int(index), *path) if index < len(spans := self.items(origin.file, piece)):
                start, end = spans[index]
                if item := self._node(origin.file, piece.start + start, piece.start + end):
                    return Composed(piece.start + start, item if piece.form == "json" else item.value[0], tuple(path))
        node = self._node(origin.file, piece.start, piece.end)
        return Composed(piece.start, node, origin.path) if node and not _entry(node, "Name") else None

    def lines(self, origin: Origin) -> tuple[int, int]:
        """The first and last line of a value, or of its nearest ancestor that was written."""
        composed = self.compose(origin)
        if composed is None:
            return origin.line, origin.line
        offset, node, path = composed
        start = node.start_mark.index
        for part in path:
            entry = _entry(node, part)
            if entry is None:
                break
            start, node = entry[0].start_mark.index, entry[1]
        while isinstance(node, yaml.CollectionNode) and not node.flow_style and node.value:
            node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
        line_at = self.layout(origin.file).line_at
        return line_at(offset + start), line_at(offset + max(start, node.end_mark.index - 1))

    def line(self, origin: Origin) -> int:
        return self.lines(origin)[0]

    def excerpt(self, file: str, first: int, last: int) -> list[str]:
        offset_of = self.layout(file).offset_of
        text = self.files[file][offset_of(first) : offset_of(last + 1)]
        return [line.rstrip("\r") for line in text.removesuffix("\n").split("\n")]

    def error(self, origin: Origin, cause: str) -> InputError:
        return InputError(origin.file, self.line(origin), cause)

    def _items(self, file: str, piece: Piece) -> list[json_text.Span]:
        """Where a large List's items stand in its piece, so that each can be parsed alone."""
        if piece.end - piece.start < _LARGE:
            return []
        return (json_text.items if piece.form == "json" else yaml_text.items)(self.layout(file).of(piece))

    def _compose_span(self, file: str, start: int, end: int) -> yaml.Node | None:
        # libyaml refuses JSON's escapes for the halves of an emoji.
        text = _HALF.sub(r"\\u00", self.layout(file).text[start:end]) if end - start <= _LARGEST_COMPOSED else ""
        try:
            node: yaml.Node | None = next(yaml.compose_all(text, yaml.CSafeLoader), None)
        except (yaml.YAMLError, RecursionError):
            return None
        return node


def _entry(node: yaml.Node, part: str | int) -> tuple[yaml.Node, yaml.Node] | None:
    if isinstance(node, yaml.MappingNode):
        return next(((key, value) for key, value in reversed(node.value) if key.value == part), None)
    if isinstance(node, yaml.SequenceNode) and isinstance(part, int) and part < len(node.value):
        return node.value[part], node.value[part]
    return None
