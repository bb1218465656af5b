"""Time is whole milliseconds from the start of the run. This module reads and prints it."""

import math
import re
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from functools import lru_cache

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DEFAULT_EPOCH = int(datetime(2026, 1, 1, tzinfo=UTC).timestamp()) * SECOND

_UNIX = datetime(1970, 1, 1, tzinfo=UTC)
_UNITS: dict[str, Fraction | int] = {
    "ns": Fraction(1, 10**6),
    "us": Fraction(1, 1000),
    "µs": Fraction(1, 1000),
    "ms": 1,
    "s": SECOND,
}
_UNITS |= {"m": MINUTE, "h": HOUR}
_TERM = re.compile(r"([0-9]{1,18}(?:\.[0-9]{0,18})?|\.[0-9]{1,18})(ns|us|µs|ms|s|m|h)")


def parse_duration(value: object) -> int:
    """A Go duration such as `1m30s`, rounded up to a millisecond."""
    text = str(value)
    if text != "0" and (not text or _TERM.sub("", text)):
        raise ValueError(f"{text!r} is not a duration; write it with a unit, such as 250ms, 5s or 1m30s")
    return math.ceil(sum(Fraction(number) * _UNITS[unit] for number, unit in _TERM.findall(text)))


def duration(ms: int) -> str:
    """As Go prints a duration."""
    if ms < SECOND:
        return f"{ms}ms" if ms else "0s"
    hours, minutes, rest = ms // HOUR, ms % HOUR // MINUTE, ms % MINUTE
    return (f"{hours}h" if hours else "") + (f"{minutes}m" if ms >= MINUTE else "") + f"{rest / SECOND:g}s"


def spoken(ms: int) -> str:
    """For a sentence: `0.25 s`, `9.0 s`, `10 min 5 s`."""
    if ms < 2 * MINUTE:
        return f"{ms / SECOND:.1f} s" if ms >= SECOND else f"{ms / SECOND:g} s"
    parts = ((ms // HOUR, "h"), (ms % HOUR // MINUTE, "min"), (ms % MINUTE // SECOND, "s"))
    return " ".join(f"{count} {unit}" for count, unit in parts if count)


def parse_timestamp(value: object) -> int | None:
    """An RFC 3339 time in Unix milliseconds, or None if it is not one."""
    try:
        moment = datetime.fromisoformat(str(value))
    except ValueError:
        return None
    return (moment - _UNIX) // timedelta(milliseconds=1) if moment.tzinfo and moment.year < 9000 else None


@lru_cache(maxsize=1024)
def timestamp(unix_ms: int) -> str:
    return (_UNIX + timedelta(milliseconds=unix_ms)).strftime("%Y-%m-%dT%H:%M:%SZ")
