"""YAML documents, JSON values and Lists, as objects with their origins."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from explorer.engine.core.errors import InputError
from explorer.engine.core.limits import Limits
from explorer.engine.intake import json_text, templates, yaml_text
from explorer.engine.intake.layout import Piece
from explorer.engine.intake.sources import Sources
from explorer.engine.intake.yaml_text import Unreadable
from explorer.engine.kube.objects import Json
from explorer.engine.kube.origin import Origin

_BROKEN_JSON = re.compile(r'\s*\{\s*"')


class LimitError(InputError):
    """Unlike a syntax error, it is never a sign that the text is something other than a manifest."""


class Manifests:
    def __init__(self, sources: Sources, limits: Limits) -> None:
        self._sources, self._limits, self._yaml = sources, limits, yaml_text.Reader(limits)

    def parse(self, file: str, piece: Piece) -> Any:
        """A large List's `items` are parsed one at a time as they are asked for, so a limit is met early."""
        spans, text = self._sources.items(file, piece), self._sources.layout(file).text
        if not spans:
            return self._load(file, piece, piece.start, text[piece.start : piece.end])
        try:
            first, last = piece.start + spans[0][0], piece.start + spans[-1][1]
            shell = self._value(piece, text[piece.start : first] + text[last : piece.end])
        except Unreadable:
            shell = None
        if not (isinstance(shell, dict) and "items" in shell and str(shell.get("kind")).endswith("List")):
            return self._load(file, piece, piece.start, text[piece.start : piece.end])
        return shell | {"items": self._items(file, piece, spans)}

    def objects(self, value: Any, origin: Origin, implied: Json | None = None) -> Iterator[tuple[Json, Origin]]:
        if isinstance(value, list) and not origin.path:  # what `jq .items` prints
            yield from chain.from_iterable(self.objects(item, origin.child(at)) for at, item in enumerate(value))
            return
        if implied and isinstance(value, dict) and not value.get("kind"):
            value = value | implied
        if not isinstance(value, dict) or not isinstance(kind := value.get("kind"), str) or not kind:
            raise self.not_an_object(value, origin)
        items = value.get("items")
        if kind.endswith("List") and (isinstance(items, list | Iterator) or (items is None and "spec" not in value)):
            # The API server leaves the kind out of a typed list's items.
            implied = {"kind": kind[:-4], "apiVersion": value.get("apiVersion")} if kind != "List" else None
            for index, item in enumerate(items or ()):
                yield from self.objects(item, origin.child("items", index), implied)
        else:
            yield value, origin

    def not_an_object(self, value: Any, origin: Origin) -> InputError:
        keys = value if isinstance(value, dict) else {}
        if written := next((key for key in keys if key.strip().lower() == "kind" and key != "kind"), None):
            return self._sources.error(origin.child(written), f"unknown field `{written}`; did you mean `kind`?")
        return self._sources.error(
            origin, "this is not a Kubernetes object: it needs `apiVersion`, `kind` and `metadata`"
        )

    def _items(self, file: str, piece: Piece, spans: list[json_text.Span]) -> Iterator[Any]:
        text = self._sources.layout(file).text
        for index, span in enumerate(spans):
            start, end = piece.start + span[0], piece.start + span[1]
            try:
                item = self._value(piece, text[start:end])
            except yaml_text.UnknownAlias:  # its anchor may be in an earlier item
                yield from self._load(file, piece, piece.start, text[piece.start : piece.end])["items"][index:]
                return
            except Unreadable as error:
                raise self._located(file, start, text[start:end], error) from None
            yield item if piece.form == "json" else item[0]

    def _load(self, file: str, piece: Piece, start: int, text: str) -> Any:
        try:
            return self._value(piece, text)
        except Unreadable as error:
            raise self._located(file, start, text, error) from None

    def _value(self, piece: Piece, text: str) -> Any:
        if piece.form != "json":
            return self._yaml.load(text)
        encoded = text.encode()
        if json_text.nests_deeper(encoded, self._limits.nesting):
            raise yaml_text.too_deep(0, self._limits)
        try:
            return json_text.load(encoded)
        except ValueError as error:
            raise Unreadable(0, f"this is not valid JSON: {error}") from None

    def _located(self, file: str, start: int, text: str, error: Unreadable) -> InputError:
        offset, cause, line_at = error.offset, error.cause, self._sources.layout(file).line_at
        if isinstance(error, yaml_text.PastLimit):
            return LimitError(file, line_at(start + offset), cause)
        if (action := templates.first_action(text)) is not None:
            offset, cause = action, templates.UNRENDERED
        elif _BROKEN_JSON.match(text):
            try:
                json.loads(text, object_pairs_hook=bool)
            except json.JSONDecodeError as fault:
                cut = fault.pos >= len(text.rstrip())
                offset = min(fault.pos, len(text.rstrip()) - 1)
                cause = f"this is not valid JSON: {'it is cut short' if cut else fault.msg.removesuffix(' at').lower()}"
            except (RecursionError, ValueError):
                pass
        return InputError(file, line_at(start + offset), cause)
