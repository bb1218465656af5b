"""Blanks Secrets in the text before it is stored. Every line keeps its number, and broken text is blanked too."""

import re
from collections.abc import Iterator

import yaml

from explorer.engine.intake.manifests import split_documents

_SECRET = re.compile(r"""kind["']?\s*:\s*["']?Secret""")
_PAYLOAD = ("data", "stringData")
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_PAYLOAD_START = re.compile(r"""(?<![\w-])(?:data|stringData|last-applied-configuration)["']?\s*:""")
_KEPT = re.compile(r"""\s*(?:- )?["']?[\w.-]+["']?:(?=\s)""")


def redact(text: str) -> str:
    if not _SECRET.search(text):
        return text
    return "".join(_redact(document) if _SECRET.search(document) else document for _, document in split_documents(text))


def _redact(document: str) -> str:
    try:
        root = yaml.compose(document, yaml.CSafeLoader)
    except yaml.YAMLError:
        return _redact_lines(document)
    spans = {(node.start_mark.index, node.end_mark.index) for node in _secret_values(root, set())}
    pieces: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if position <= start < end:
            pieces += document[position:start], '""', "\n" * document.count("\n", start, end)
            position = end
    return "".join(pieces) + document[position:]


def _fields(node: yaml.Node | None, *names: str) -> list[yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return [value for key, value in pairs if not names or key.value in names]


def _secret_values(node: yaml.Node | None, seen: set[int], listed: bool = False) -> Iterator[yaml.Node]:
    if not isinstance(node, yaml.CollectionNode) or id(node) in seen:
        return
    seen.add(id(node))
    kinds = [kind.value for kind in _fields(node, "kind")]
    if isinstance(node, yaml.MappingNode) and (listed or "Secret" in kinds):
        for payload in _fields(node, *_PAYLOAD):
            yield from _fields(payload) if isinstance(payload, yaml.MappingNode) else [payload]
        for metadata in _fields(node, "metadata"):
            for annotations in _fields(metadata, "annotations"):
                yield from _fields(annotations, _LAST_APPLIED)
    else:
        for child in node.value if isinstance(node, yaml.SequenceNode) else _fields(node):
            yield from _secret_values(child, seen, listed or "SecretList" in kinds)


def _redact_lines(document: str) -> str:
    """With no structure to go by, blank the rest of a payload's line and all that is indented under it."""
    lines, depth = [], None
    for line in document.split("\n"):
        indent = len(line.expandtabs()) - len(line.expandtabs().lstrip())
        key = _KEPT.match(line + " ")
        if depth is not None and line.strip() and (indent > depth or not key):
            line = f'{key[0]} ""' if key else ""
        elif start := _PAYLOAD_START.search(line):
            line, depth = line[: start.end()], indent
        elif line.strip():
            depth = None
        lines.append(line)
    return "\n".join(lines)
