"""The arguments by which commands are given an input."""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from explorer.engine import InputError
from explorer.engine.core.limits import Limits, limits_from
from explorer.engine.intake.sources import too_large

_SUFFIXES = (".yaml", ".yml", ".json")


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    what = "manifests, a dump or kubectl's output, gzipped or not; a folder; or - for standard input"
    parser.add_argument("files", nargs="+", metavar="FILE", help=what)
    parser.add_argument("-n", "--namespace", help="for the objects that name none")


def limits() -> Limits:
    try:
        return limits_from(os.environ)
    except ValueError as error:
        raise InputError(None, None, str(error)) from None


def read_files(names: list[str]) -> dict[str, str | bytes]:
    files: dict[str, str | bytes] = {}
    most = left = limits().input_bytes
    try:
        for name in dict.fromkeys(file for given in names for file in _expand(given)):
            with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as stream:
                files[name] = stream.read(left + 1)
            left -= len(files[name])
            if left < 0:
                raise too_large(name, most)
    except OSError as error:
        raise InputError(error.filename, None, error.strerror or "it cannot be read") from None
    return files


def _expand(name: str) -> Iterator[str]:
    """A folder's files, as `kubectl apply --recursive` picks them, less the hidden ones."""
    folder = Path(name)
    if name == "-" or not folder.is_dir():
        yield name
        return
    found = [
        path
        for path in sorted(folder.rglob("*"))
        if path.name.lower().removesuffix(".gz").endswith(_SUFFIXES)
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.is_file()
    ]
    if not found:
        raise InputError(name, None, "this folder holds no .yaml, .yml or .json file")
    yield from map(str, found)


def seconds(text: str) -> int:
    """An argument in seconds, as milliseconds."""
    if not 0 <= float(text) < float("inf"):
        raise ValueError(text)
    return round(float(text) * 1000)
