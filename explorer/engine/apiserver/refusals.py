"""The API server's refusals, in its words."""

from explorer.engine.core.api import Refused, Status
from explorer.engine.kube.objects import Ref

_GROUPS = dict.fromkeys(("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"), ".apps")
_GROUPS |= dict.fromkeys(("Job", "CronJob"), ".batch")


def _named(ref: Ref) -> str:
    plural = ref.kind.lower() + ("es" if ref.kind.endswith("s") else "s")
    return f'{plural}{_GROUPS.get(ref.kind, "")} "{ref.name}"'


def bad_request(kind: str, cause: str) -> Refused:
    return Refused(Status(400, "BadRequest", f'{kind} in version "v1" cannot be handled as a {kind}: {cause}'))


def forbidden(ref: Ref, cause: str) -> Refused:
    return Refused(Status(403, "Forbidden", f"{_named(ref)} is forbidden: {cause}"))


def not_found(ref: Ref) -> Refused:
    return Refused(Status(404, "NotFound", f"{_named(ref)} not found"))


def already_exists(ref: Ref) -> Refused:
    return Refused(Status(409, "AlreadyExists", f"{_named(ref)} already exists"))
