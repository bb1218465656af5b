"""Label selectors and node selectors."""

import re
from collections.abc import Mapping

from explorer.engine.kube.objects import Json

Labels = Mapping[str, str]

_INTEGER = re.compile(r"[+-]?[0-9]{1,19}")


def matches_requirement(requirement: Json, labels: Labels) -> bool:
    value, values = labels.get(requirement.get("key", "")), requirement.get("values") or []
    match requirement.get("operator"):
        case "In":
            return value in values
        case "NotIn":
            return value not in values
        case "Exists":
            return value is not None
        case "DoesNotExist":
            return value is None
        case "Gt" | "Lt" as operator if value and len(values) == 1 and all(map(_INTEGER.fullmatch, (value, *values))):
            return int(value) > int(values[0]) if operator == "Gt" else int(value) < int(values[0])
    return False


def matches(selector: Json | None, labels: Labels) -> bool:
    """A missing selector matches nothing, and an empty one everything."""
    if selector is None:
        return False
    return (selector.get("matchLabels") or {}).items() <= labels.items() and all(
        matches_requirement(requirement, labels) for requirement in selector.get("matchExpressions") or ()
    )


def matches_node_term(term: Json, name: str, labels: Labels) -> bool:
    """An empty term matches no node."""
    expressions, fields = term.get("matchExpressions") or (), term.get("matchFields") or ()
    return (
        bool(expressions or fields)
        and all(matches_requirement(requirement, labels) for requirement in expressions)
        and all(matches_requirement(requirement, {"metadata.name": name}) for requirement in fields)
    )


def matches_node(selector: Json, name: str, labels: Labels) -> bool:
    return any(matches_node_term(term, name, labels) for term in selector.get("nodeSelectorTerms") or ())


def is_empty(selector: Json | None) -> bool:
    return not (selector and (selector.get("matchLabels") or selector.get("matchExpressions")))


def requirement_text(requirement: Json) -> str:
    """As kubectl writes it: `zone=a`, `zone in (a, b)`, `!spot`."""
    key, values = requirement.get("key", ""), [str(value) for value in requirement.get("values") or ()]
    match requirement.get("operator"), values:
        case "Exists", _:
            return str(key)
        case "DoesNotExist", _:
            return f"!{key}"
        case "In" | "NotIn" | "Gt" | "Lt" as operator, [value]:
            return key + {"In": "=", "NotIn": "!=", "Gt": ">", "Lt": "<"}[operator] + value  # type: ignore[no-any-return]
        case operator, _:
            return f"{key} {str(operator).lower()} ({', '.join(values)})"


def as_requirements(labels: Labels | None) -> list[Json]:
    return [{"key": key, "operator": "In", "values": [value]} for key, value in (labels or {}).items()]


def text(selector: Json) -> str:
    requirements = [*as_requirements(selector.get("matchLabels")), *(selector.get("matchExpressions") or ())]
    return ", ".join(map(requirement_text, requirements))
