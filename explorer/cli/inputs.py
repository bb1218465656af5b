"""The arguments by which commands are given an input."""

import argparse
import sys
from pathlib import Path

from explorer.engine import InputError


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="YAML or JSON; - is standard input")
    parser.add_argument("-n", "--namespace", help="for the objects that name none")


def read_files(names: list[str]) -> dict[str, str | bytes]:
    try:
        return {name: sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes() for name in names}
    except OSError as error:
        raise InputError(error.filename, None, error.strerror or "it cannot be read") from None


def seconds(text: str) -> int:
    """An argument in seconds, as milliseconds."""
    if not 0 <= float(text) < float("inf"):
        raise ValueError(text)
    return round(float(text) * 1000)
