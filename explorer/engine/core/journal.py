"""The journal: typed records in one stream for each type. Every report is read from it, and from nothing else.

A stream is stored as one compressed chunk and decoded when first asked for, so a page pays only for what it reads.
"""

import zlib
from bisect import bisect_right
from collections.abc import Callable
from operator import attrgetter
from typing import Any, TypeVar

from msgspec import Struct, msgpack

from explorer.engine.core.scenario import Duration
from explorer.engine.kube.podspec import PodSpec


class Record(Struct, frozen=True, array_like=True, gc=False):
    """Subclasses name their stream, so their names are unique. Records are appended in order of `at`."""

    at: int


R = TypeVar("R", bound=Record)
_SPECS = "specs"


class Journal:
    def __init__(self, load: Callable[[type[Any]], list[Any]] = lambda _: []) -> None:
        self._streams: dict[type[Record], list[Any]] = {}
        self._load = load

    def of(self, kind: type[R]) -> list[R]:
        """The stream itself; a component on a hot path keeps its `append`."""
        if kind not in self._streams:
            self._streams[kind] = self._load(kind)
        return self._streams[kind]

    def add(self, record: Record) -> None:
        self.of(type(record)).append(record)

    def until(self, time: int) -> "Journal":
        """The journal as it stood at `time`."""
        return Journal(lambda kind: self.of(kind)[: bisect_right(self.of(kind), time, key=attrgetter("at"))])

    def to_chunks(self) -> dict[str, bytes]:
        specs: dict[PodSpec, int] = {}

        def encode(value: object) -> int:
            return specs.setdefault(value, len(specs)) if isinstance(value, PodSpec) else int(value)  # type: ignore[call-overload]

        chunks = {kind.__name__: msgpack.encode(each, enc_hook=encode) for kind, each in self._streams.items() if each}
        chunks[_SPECS] = msgpack.encode([spec.data for spec in specs])
        return {name: zlib.compress(chunk, 1) for name, chunk in chunks.items()}

    @classmethod
    def from_chunks(cls, read: Callable[[str], bytes | None]) -> "Journal":
        specs: list[PodSpec] = []

        def decode(kind: type, value: Any) -> object:
            if kind is Duration:
                return Duration(value)
            if not specs:
                specs.extend(map(PodSpec, msgpack.decode(zlib.decompress(read(_SPECS) or b""))))
            return specs[value]

        def load(kind: Any) -> list[Any]:
            chunk = read(kind.__name__)
            return msgpack.decode(zlib.decompress(chunk), type=list[kind], dec_hook=decode) if chunk else []

        return cls(load)
