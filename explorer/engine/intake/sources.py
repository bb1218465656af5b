"""The input's files as text, and the lines on which values stand."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Mapping
from functools import lru_cache

import yaml

from explorer.engine.core.errors import InputError
from explorer.engine.core.limits import DEFAULT_LIMITS, MEBIBYTE, SIZE_SETTING, Limits
from explorer.engine.kube.origin import Origin

Text = str | bytes | Mapping[str, str | bytes]

UNNAMED = "input"
_GZIP = b"\x1f\x8b"
SEPARATOR = re.compile(r"^---(?=\s|$)", re.MULTILINE)


def decode(name: str, content: str | bytes, most: int = DEFAULT_LIMITS.input_bytes) -> str:
    """A file's text. Gzip is unpacked, up to `most` bytes."""
    try:
        if isinstance(content, str):
            if not content.isascii():
                content.encode()  # half a surrogate pair could be neither parsed nor stored
            return content.removeprefix("\ufeff")
        if content.startswith(_GZIP):
            content = _unpack(name, content, most)
        return content.decode(json.detect_encoding(content))
    except (UnicodeDecodeError, UnicodeEncodeError) as error:
        before = error.object[: error.start]
        line = 1 + (before.count("\n") if isinstance(before, str) else before.count(b"\n"))
        raise InputError(name, line, "this is not UTF-8 or UTF-16 text; save it as UTF-8") from None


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


class Sources:
    def __init__(self, text: Text, limits: Limits = DEFAULT_LIMITS) -> None:
        given = {UNNAMED: text} if isinstance(text, str | bytes) else text
        self.files = {name: decode(name, content, limits.input_bytes) for name, content in given.items()}
        self._compose = lru_cache(maxsize=64)(self._compose_document)

    def lines(self, origin: Origin) -> tuple[int, int]:
        """The first and last line of a value, or of its nearest ancestor that was written."""
        node = self._compose(origin.file, origin.line)
        if node is None:
            return origin.line, origin.line
        first = node.start_mark.line
        for part in origin.path:
            entry = _entry(node, part)
            if entry is None:
                break
            first, node = entry[0].start_mark.line, entry[1]
        while isinstance(node, yaml.CollectionNode) and not node.flow_style and node.value:
            node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
        last = node.end_mark.line - (node.end_mark.column == 0)
        return origin.line + first, origin.line + max(first, last)

    def line(self, origin: Origin) -> int:
        return self.lines(origin)[0]

    def excerpt(self, file: str, first: int, last: int) -> list[str]:
        return [line.rstrip("\r") for line in self.files[file].split("\n", last)[first - 1 : last]]

    def error(self, origin: Origin, cause: str) -> InputError:
        return InputError(origin.file, self.line(origin), cause)

    def _compose_document(self, file: str, line: int) -> yaml.Node | None:
        rest = self.files[file].split("\n", line - 1)[-1]
        end = SEPARATOR.search(rest, 1)
        try:
            node: yaml.Node | None = yaml.compose(rest[: end.start()] if end else rest, yaml.CSafeLoader)
        except yaml.YAMLError:
            return None
        return node


def _entry(node: yaml.Node, part: str | int) -> tuple[yaml.Node, yaml.Node] | None:
    if isinstance(node, yaml.MappingNode):
        return next(((key, value) for key, value in reversed(node.value) if key.value == part), None)
    if isinstance(node, yaml.SequenceNode) and isinstance(part, int) and part < len(node.value):
        return node.value[part], node.value[part]
    return None
