"""kubectl's ways of writing a table and an age."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from explorer.engine.kube.times import SECOND

NONE = "<none>"


def age(ms: int) -> str:
    """k8s.io/apimachinery/pkg/util/duration.HumanDuration: two or three figures, and fewer as it grows."""
    seconds = max(ms, 0) // SECOND
    minutes, hours, days = seconds // 60, seconds // 3600, seconds // 86400
    for below, whole, rest in (
        (120, f"{seconds}s", ""),
        (600, f"{minutes}m", f"{seconds % 60}s"),
        (3 * 3600, f"{minutes}m", ""),
        (8 * 3600, f"{hours}h", f"{minutes % 60}m"),
        (2 * 86400, f"{hours}h", ""),
        (8 * 86400, f"{days}d", f"{hours % 24}h"),
        (730 * 86400, f"{days}d", ""),
        (2920 * 86400, f"{days // 365}y", f"{days % 365}d"),
    ):
        if seconds < below:
            return whole + ("" if rest.startswith("0") else rest)
    return f"{days // 365}y"


def table(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    """As `kubectl get` pads its cells."""
    widths = [max(6, 3 + max(map(len, column))) for column in zip(*rows, strict=True)]
    return [[*map(str.ljust, row[:-1], widths), row[-1]] for row in rows]


def aligned(lines: Iterable[str]) -> str:
    """Go's elastic tab stops, as `kubectl describe` sets them: a column is as wide as its unbroken run of lines."""

    def pad(rows: list[list[str]], column: int) -> None:
        for inside, group in groupby(rows, lambda row: len(row) > column + 1):
            if inside:
                block = list(group)
                width = 2 + max(len(row[column]) for row in block)
                for row in block:
                    row[column] = row[column].ljust(width)
                pad(block, column + 1)

    rows = [line.split("\t") for line in lines]
    pad(rows, 0)
    return "\n".join("".join(row).rstrip() for row in rows)
