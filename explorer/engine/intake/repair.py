"""Makes a snapshot safe to use. It is never refused, so a value that no API server could have stored is left out.

The types come from Kubernetes' schema, through lightkube's models. A sound object is checked in one call to msgspec and
is not copied. Unknown fields stay as they are.
"""

from datetime import datetime
from functools import cache
from importlib import import_module
from typing import Annotated, Any, get_args, get_origin

import msgspec
from msgspec import UNSET, Meta, Struct

from explorer.engine.kube import quantity
from explorer.engine.kube.objects import Json
from explorer.engine.kube.origin import Path

_GROUPS = ("core", "apps", "batch", "policy", "scheduling", "node", "storage", "admissionregistration", "autoscaling")
_COUNT = Annotated[int, Meta(ge=0, lt=2**31)]
_INT64 = Annotated[int, Meta(gt=-(2**53), lt=2**53)]
_QUANTITY = Annotated[str, Meta(pattern=r"\A[0-9]{1,20}(?:\.[0-9]{1,9})?(?:[KMGTPE]i|[numkMGTPE])?\Z")]
_AMOUNTS = dict[str, _QUANTITY]
# What the models do not say: which maps hold quantities, and which integers may be negative or long.
_OF_AMOUNTS = "requests limits capacity allocatable allocatedResources overhead podFixed hard used"
_OF_A_LIMIT_RANGE = "max min default defaultRequest maxLimitRequestRatio"
_SIGNED_OR_LONG = "priority value exitCode tolerationSeconds sizeBytes revision values expirationSeconds"
_BY_NAME: dict[tuple[type, str], Any] = {(str, "sizeLimit"): _QUANTITY}
_BY_NAME |= {(dict, name): _AMOUNTS for name in _OF_AMOUNTS.split() + _OF_A_LIMIT_RANGE.split()}
_BY_NAME |= {(int, name): _INT64 for name in _SIGNED_OR_LONG.split()}
_PROPOSED = {"Probe": ("periodMilliseconds", "initialDelayMilliseconds")}
# No outcome depends on these, and they are a large part of a dump.
_UNREAD = ("managedFields", "projected", "valueFrom")
# Real dumps lack these, though the schema requires them.
_NOT_NEEDED = ("NodeSystemInfo", "ContainerStatus", "OwnerReference", "DaemonSetStatus", "ReplicaSetStatus")
_LEFT_OUT: Any = object()


def repaired(kind: str, data: Json) -> tuple[Json, list[Path]]:
    """The object, and the paths of the values that were left out."""
    faults: list[Path] = []
    return _repair(data, _type_of_kind(kind), (), faults), faults


@cache
def _type_of_kind(kind: str) -> Any:
    import_module("lightkube")  # its models cannot be imported first
    modules = (import_module(f"lightkube.models.{name}_v{2 if name == 'autoscaling' else 1}") for name in _GROUPS)
    model = next((getattr(module, kind) for module in modules if hasattr(module, kind)), None)
    metadata = _struct(import_module("lightkube.models.meta_v1").ObjectMeta)
    return _struct(model) if model else msgspec.defstruct(kind, [("metadata", metadata, UNSET)])


@cache
def _struct(model: Any) -> Any:
    fields: list[Any] = []
    for each in msgspec.structs.fields(model):
        if each.encode_name not in _UNREAD:
            needed = each.required and model.__name__ not in _NOT_NEEDED
            default = msgspec.field(name=each.encode_name, default=msgspec.NODEFAULT if needed else UNSET)
            fields.append((each.name, _type(each.type, each.encode_name), default))
    fields += [(name, Annotated[int, Meta(gt=-(2**31), lt=2**31)], UNSET) for name in _PROPOSED.get(model.__name__, ())]
    return msgspec.defstruct(model.__name__, fields, kw_only=True, gc=False)


def _type(declared: Any, name: str) -> Any:
    options = [each for each in get_args(declared) if each is not type(None)]
    if get_origin(declared) is list:
        return list[_type(options[0], name)]  # type: ignore[misc]
    if len(options) == 1:
        return _type(options[0], name)
    if options:
        return _COUNT | (Annotated[str, Meta(pattern=r"\A[0-9]{1,9}%\Z")] if name.startswith(("max", "min")) else str)
    if declared is datetime:
        return str | None
    if isinstance(declared, type) and issubclass(declared, Struct):
        return _struct(declared)
    usual = {int: _COUNT, dict: dict[str, str], str: str, bool: bool}.get(declared, Any)
    return _BY_NAME.get((declared, name), usual)


def _fits(value: Any, wanted: Any) -> bool:
    try:
        msgspec.convert(value, wanted)
    except msgspec.ValidationError:
        return False
    return True


def _repair(value: Any, wanted: Any, path: Path, faults: list[Path]) -> Any:
    if _fits(value, wanted):
        return value
    parts = get_args(wanted)
    if isinstance(value, dict) and isinstance(wanted, type) and issubclass(wanted, Struct):
        types, needed = _fields(wanted)
        mended = {key: _repair(child, types.get(key, Any), (*path, key), faults) for key, child in value.items()}
        kept = {key: child for key, child in mended.items() if child is not _LEFT_OUT}
        return kept | {key: _zero(types[key]) for key in needed if key not in kept}
    if isinstance(value, dict) and get_origin(wanted) is dict:
        mended = {key: _repair(child, parts[1], (*path, key), faults) for key, child in value.items()}
        return {key: child for key, child in mended.items() if child is not _LEFT_OUT}
    if isinstance(value, list) and get_origin(wanted) is list:
        items = (_repair(child, parts[0], (*path, index), faults) for index, child in enumerate(value))
        return [child for child in items if child is not _LEFT_OUT]
    if wanted == _QUANTITY and is_quantity(value):
        return str(value)
    if wanted is str and isinstance(value, int | float):  # its quotes were lost
        return str(value).lower()
    if value is not None:
        faults.append(path)
    return _LEFT_OUT


@cache
def _fields(struct: Any) -> tuple[dict[str, Any], list[str]]:
    fields = msgspec.structs.fields(struct)
    return {each.encode_name: each.type for each in fields}, [each.encode_name for each in fields if each.required]


def _zero(wanted: Any) -> Any:
    """What Go would read for a required field that is missing."""
    zeros: list[Any] = ["", 0, False, []]
    empty: Any = next((each for each in zeros if _fits(each, wanted)), {})
    return _repair(empty, wanted, (), [])


def is_quantity(value: Any) -> bool:
    try:
        return value is not None and not isinstance(value, bool) and quantity.parse(value).milli >= 0
    except quantity.QuantityError:
        return False
