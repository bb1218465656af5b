"""Recognises a Helm or Go template that was not rendered."""

import re
from collections.abc import Iterator
from typing import Any

from explorer.engine.kube.origin import Path

UNRENDERED = "this is a template that was not rendered: it still holds {{ }}; give the output of `helm template`"

_BARE_ACTION = re.compile(r"^[ \t]*+(?:- +)?(?:[\w./-]++: ++[^\s\"'#{]*+)?(\{\{)", re.MULTILINE)
_OF_HELM = re.compile(r"\{\{-? *(?:\.Values|\.Release|\.Chart|include |template )")
# Programs' own templates are common in these.
_FREE_TEXT = ("annotations", "args", "command", "env", "lifecycle", "webhooks", "parameters", "volumeAttributes")


def first_action(text: str) -> int | None:
    """The offset of a `{{` that would explain why the text is no YAML."""
    found = _BARE_ACTION.search(text)
    return found.start(1) if found else None


def actions(value: Any, path: Path = ()) -> Iterator[tuple[Path, bool]]:
    """The values that hold a template, and whether each is surely a mistake."""
    if isinstance(value, str) and "{{" in value and "}}" in value:
        if not any(part in _FREE_TEXT for part in path):
            yield path, True
        elif _OF_HELM.search(value):
            yield path, False
    elif isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from actions(child, (*path, key))
