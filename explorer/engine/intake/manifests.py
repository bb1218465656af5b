"""YAML streams, JSON and Lists, as objects with their origins."""

from collections.abc import Iterator
from typing import Any

import msgspec
import yaml

from explorer.engine.core.errors import InputError
from explorer.engine.intake.sources import SEPARATOR, Sources
from explorer.engine.kube.objects import Json
from explorer.engine.kube.origin import Origin


class _Loader(yaml.CSafeLoader):
    """Leaves timestamps as text, as kubectl does."""


_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def split_documents(text: str) -> Iterator[tuple[int, str]]:
    """Each document's first line and its text."""
    starts = [0, *(found.start() for found in SEPARATOR.finditer(text, 1))]
    line = 1
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        yield line, text[start:end]
        line += text.count("\n", start, end)


def read_objects(sources: Sources) -> Iterator[tuple[Json, Origin]]:
    for file, text in sources.files.items():
        for line, document in split_documents(text):
            value = _parse(file, line, document)
            if value is not None:
                yield from _flatten(sources, value, Origin(file, line))


def _parse(file: str, line: int, document: str) -> Any:
    if document.lstrip().startswith(("{", "[")):
        try:
            return msgspec.json.decode(document)
        except msgspec.DecodeError:
            pass  # it may be YAML in flow style, and PyYAML's errors name the line
    try:
        return yaml.load(document, _Loader)
    except yaml.MarkedYAMLError as error:
        offset = min(error.problem_mark.line if error.problem_mark else 0, document.rstrip().count("\n"))
        cause = ", ".join(filter(None, (error.context, error.problem)))
        raise InputError(file, line + offset, f"this is not valid YAML: {cause}") from None
    except yaml.YAMLError as error:
        raise InputError(file, line, f"this is not valid YAML: {str(error).splitlines()[0]}") from None


def _flatten(sources: Sources, value: Any, origin: Origin) -> Iterator[tuple[Json, Origin]]:
    if not isinstance(value, dict) or not isinstance(value.get("kind"), str):
        raise sources.error(origin, "this is not a Kubernetes object: it needs `apiVersion`, `kind` and `metadata`")
    if value["kind"].endswith("List") and isinstance(value.get("items"), list):
        for index, item in enumerate(value["items"]):
            yield from _flatten(sources, item, origin.child("items", index))
    else:
        yield value, origin
