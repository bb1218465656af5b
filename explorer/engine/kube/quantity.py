"""Exact resource quantities, read and printed as k8s.io/apimachinery/pkg/api/resource does."""

import math
import re
from fractions import Fraction
from functools import lru_cache
from typing import Literal, NamedTuple

Format = Literal["DecimalSI", "BinarySI", "DecimalExponent"]

MAX_INT64 = 2**63 - 1
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_BINARY = {"Ki": 10, "Mi": 20, "Gi": 30, "Ti": 40, "Pi": 50, "Ei": 60}
_SHAPE = re.compile(r"([+-]?)([0-9]*)(?:\.([0-9]*))?([eEinumkKMGTP]*[-+]?[0-9]*)")
_EXPONENT = re.compile(r"[eE][-+]?[0-9]{1,3}")
_BAD_SHAPE = "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'"
_BAD_SUFFIX = "unable to parse quantity's suffix"
_LONGEST = 1000
_WRITTEN = (str, int, float, type(None))


class QuantityError(ValueError):
    """Carries the API server's wording."""


class Quantity(NamedTuple):
    milli: int
    format: Format
    text: str  # as the API server stores it


@lru_cache(maxsize=8192, typed=True)
def _parse(value: str | int | float | None) -> Quantity:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e21:
        value = int(value)
    text = "0" if value is None else str(value).strip()
    shape = _SHAPE.fullmatch(text)
    if not shape or not 0 < len(text) < _LONGEST:
        raise QuantityError(_BAD_SHAPE)
    sign, whole, fraction, suffix = shape[1], shape[2].lstrip("0") or "0", shape[3] or "", shape[4]
    digits = whole + fraction
    number = Fraction(int(digits), 10 ** len(fraction))
    style: Format
    if suffix in _BINARY:
        style = "BinarySI"
        number = min(number * 2 ** _BINARY[suffix], Fraction(MAX_INT64))
        as_written = not fraction and len(whole) <= 14 - _BINARY[suffix] * 3 // 10 and int(digits) % 8 != 0
    elif suffix in _DECIMAL or _EXPONENT.fullmatch(suffix):
        style = "DecimalSI" if suffix in _DECIMAL else "DecimalExponent"
        exponent = _DECIMAL[suffix] if suffix in _DECIMAL else int(suffix[1:])
        number *= Fraction(10) ** exponent
        scale = exponent - len(fraction)
        as_written = len(digits) <= 18 and scale >= -3 and scale % 3 == 0 and digits[0] != "0" and digits[-3:] != "000"
    else:
        raise QuantityError(_BAD_SUFFIX)
    milli = math.ceil(number * 1000) * (-1 if sign == "-" else 1)
    # Upstream keeps the spelling of a number that looks canonical already, such as `+1` or `1E3`.
    return Quantity(milli, style, text if as_written else canonical(milli, style))


def parse(value: object) -> Quantity:
    """Read a quantity, rounded up to a thousandth."""
    if not isinstance(value, _WRITTEN):
        raise QuantityError(_BAD_SHAPE)
    return _parse(value)


def canonical(milli: int, style: Format = "DecimalSI") -> str:
    if milli == 0:
        return "0"
    if style == "BinarySI" and milli % 1000 == 0 and abs(milli) >= 1024_000:
        units = milli // 1000
        suffix = next((s for s, bits in reversed(_BINARY.items()) if units % 2**bits == 0), "")
        return f"{units >> _BINARY.get(suffix, 0)}{suffix}"
    exponent = -3
    while milli % 1000 == 0:
        milli, exponent = milli // 1000, exponent + 3
    if style == "DecimalExponent" or exponent > _DECIMAL["E"]:
        return f"{milli}e{exponent}" if exponent else str(milli)
    return f"{milli}{next(s for s, power in _DECIMAL.items() if power == exponent)}"


def amount(resource: str, value: object) -> int:
    """What the scheduler and the kubelet count: millicores of CPU, and whole units of the rest."""
    milli = parse(value).milli
    return min(milli if resource == "cpu" else -(-milli // 1000), MAX_INT64)


def is_bytes(resource: str) -> bool:
    return resource in ("memory", "storage", "ephemeral-storage") or resource.startswith("hugepages-")


def written(resource: str, count: int) -> str:
    """An `amount`, exactly, as one would write it in a manifest."""
    if resource == "cpu":
        return canonical(count)
    return min(canonical(count * 1000, "BinarySI"), canonical(count * 1000), key=len)


def human(resource: str, count: int) -> str:
    """An `amount` for reading: exact for CPU and counts, rounded for bytes."""
    if resource == "cpu":
        return f"{count}m"
    if is_bytes(resource):
        for suffix, bits in reversed(_BINARY.items()):
            if abs(count) >= 2**bits:
                return f"{count / 2**bits:.2f}".rstrip("0").rstrip(".") + suffix
        return f"{count} B"
    return str(count)
