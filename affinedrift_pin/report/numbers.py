"""Numbers as a reader sees them.

A page lets its reader choose the unit of speed. So that a speed is rounded only once, a text holds
it in full, between marks: "⟦36.4321⟧ ⟦m/s⟧". `in_si` and the page's script round it for display.
"""

import math
import re
from collections.abc import Iterable

import numpy as np

#: In a text, this stands for whichever unit of speed is shown.
SPEED_UNIT = "⟦m/s⟧"
#: In SI units. Anything smaller is what floating-point arithmetic leaves of a zero.
NOISE = 1e-9
_MARKED_SPEED = re.compile(r"⟦(\+?)(-?[\d.]+(?:e[-+]\d+)?)(?::(\d+))?⟧")
_AT_REST = 5e-5  # m/s, which is under what an integrator's tolerance or a filter's ringing leaves


def rounded(value: float, unit: str = "") -> str:
    """Write a number to three significant digits, without an exponent, and then its unit."""
    size = abs(value)
    if size < NOISE:
        digits = "0"
    elif size < 10:
        digits = np.format_float_positional(value, 3, unique=False, fractional=False, trim="-")
    else:
        digits = f"{value:.0f}" if size >= 100 else f"{value:.1f}"
    return with_unit(digits, unit)


def with_unit(digits: str, unit: str) -> str:
    """Join a number and its unit. Degrees and per cents take no space."""
    return digits + unit if unit in ("°", "%", "") else f"{digits} {unit}"


def decimals_for(values: Iterable[float]) -> int:
    """Return how many decimals give the largest of some values three significant digits."""
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0.0)
    return max(0, 2 - math.floor(math.log10(largest))) if largest >= NOISE else 0


def fixed(value: float, decimals: int, signed: bool = False) -> str:
    """Write a number with so many decimals. One that rounds to zero has no minus sign."""
    return f"{value:{'+' if signed else ''}z.{decimals}f}"


def speed(value: float) -> str:
    """Write a speed (m/s) with its unit, for the reader's choice of unit."""
    return figure(value, "m/s")


def number(value: float, unit: str, decimals: int | None = None, signed: bool = False) -> str:
    """Write a value that is in `unit`, without that unit. A speed is marked."""
    if unit == "m/s" and math.isfinite(value):
        exact = value if abs(value) >= _AT_REST else 0.0
        places = "" if decimals is None else f":{decimals}"
        return f"⟦{'+' if signed else ''}{exact:.9g}{places}⟧"
    if unit == "°":
        return fixed(value, 1, signed)  # no capture gives an angle more finely
    if decimals is not None:
        return fixed(value, decimals, signed)
    return ("+" if signed and value >= 0 else "") + rounded(value)


def unit_text(unit: str) -> str:
    """Write a unit. That of speed is marked."""
    return SPEED_UNIT if unit == "m/s" else unit


def figure(value: float, unit: str, decimals: int | None = None, signed: bool = False) -> str:
    """Write a value as `number` does, and then its unit."""
    return with_unit(number(value, unit, decimals, signed), unit_text(unit))


def span_of(values: Iterable[float], unit: str, decimals: int, signed: bool = False) -> str:
    """Write the range of some values as "1.2 to 3.4", or as one number if its ends read alike."""
    ranked = sorted(values)
    least, greatest = (number(end, unit, decimals, signed) for end in (ranked[0], ranked[-1]))
    return least if in_si(least) == in_si(greatest) else f"{least} to {greatest}"


def in_si(text: str) -> str:
    """Round a text's marked speeds, in m/s."""

    def written(match: re.Match[str]) -> str:
        sign, value, places = match.groups()
        return number(float(value), "", None if places is None else int(places), bool(sign))

    return _MARKED_SPEED.sub(written, text).replace(SPEED_UNIT, "m/s")


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, as in "1 input" or "2 inputs"."""
    return f"{count} {noun}{'' if count == 1 else 's'}"
