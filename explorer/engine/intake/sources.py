"""The input's files as text, and the lines on which values stand."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache

import yaml

from explorer.engine.core.errors import InputError
from explorer.engine.kube.origin import Origin

Text = str | bytes | Mapping[str, str | bytes]

UNNAMED = "input"
SEPARATOR = re.compile(r"^---(?=\s|$)", re.MULTILINE)


def decode(name: str, content: str | bytes) -> str:
    if isinstance(content, str):
        return content.removeprefix("\ufeff")
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(name, line, "this is not UTF-8 or UTF-16 text; save it as UTF-8") from None


class Sources:
    def __init__(self, text: Text) -> None:
        given = {UNNAMED: text} if isinstance(text, str | bytes) else text
        self.files = {name: decode(name, content) for name, content in given.items()}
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
