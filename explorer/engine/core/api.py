"""The requests that pass through admission. Reads, watches and status writes go straight to the `Store`."""

from typing import Protocol

from msgspec import Struct

from explorer.engine.core.inputs import Document
from explorer.engine.kube.objects import Json, Object, Ref
from explorer.engine.kube.origin import Origin, Path
from explorer.engine.kube.pods import Pod


class Cause(Struct, frozen=True):
    field: str
    reason: str
    message: str


class Lead(Struct, frozen=True):
    """A place to look, and why: a path in the refused object, or else the origin of another object's value."""

    hint: str
    path: Path = ()
    origin: Origin | None = None
    meant_path: Path = ()  # where a misspelt or misplaced field should be
    meant_value: str = ""  # the text that should stand at `path`


class Status(Struct, frozen=True):
    code: int
    reason: str
    message: str
    causes: tuple[Cause, ...] = ()
    facts: Json = {}  # the numbers behind the message
    leads: tuple[Lead, ...] = ()


class Refused(Exception):
    def __init__(self, status: Status) -> None:
        super().__init__(status.message)
        self.status = status


class Api(Protocol):
    """Any of these but `restore` may raise `Refused`."""

    def restore(self, document: Document) -> Object | Pod:
        """Store a snapshot's object as it is."""

    def create(self, document: Document, owner: Ref | None = None) -> Object | Pod:
        """Make a controller's object. It gets its defaults and meets the quotas, and is taken to be valid."""

    def apply(self, document: Document) -> str:
        """As `kubectl apply`: `created`, `updated` or `unchanged`. Templates are defaulted, so like ones are equal."""

    def patch(self, ref: Ref, body: Json) -> None:
        """A strategic merge patch."""

    def scale(self, ref: Ref, replicas: int) -> None: ...

    def resize(self, ref: Ref, body: Json) -> None:
        """A patch on the resize subresource. The pod gets a new `PodSpec`, and its generation rises by one."""

    def create_pod(self, owner: Object, template: Json, origin: Origin | None, name: str = "") -> Pod:
        """Make a controller's pod; with no `name`, one is generated. Passing the same template again is cheap."""

    def static_pod(self, document: Document, node: str) -> Pod:
        """Default a static pod as its kubelet does. It meets no admission plugin, and is not stored."""

    def delete(self, ref: Ref, grace: int | None = None) -> None:
        """A pod that a kubelet runs is only marked, and its kubelet removes it. Anything else goes at once."""
