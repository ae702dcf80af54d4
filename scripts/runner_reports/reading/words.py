"""Formats numbers, times and counts as the binary does."""

import math
from collections.abc import Iterable

# A value from here up rounds to 1000 at three digits, so it is shown in the next unit.
NEXT_UNIT = 999.5
DOUBT_MARK = "?"
DOUBT_LEGEND = f"{DOUBT_MARK} marks a doubtful time, or a ratio that rests on one. 'runner show RUN' has its findings."
BYTE_UNITS = ((2**30, "GiB"), (10**9, "GB"), (2**20, "MiB"), (10**6, "MB"), (2**10, "KiB"), (1000, "KB"))


def number(value: float) -> str:
    size = abs(value)
    if size == 0:
        return "0"
    if not 1e-3 <= size < 1e7:
        return f"{value:.2e}"
    decimals = 2 - math.floor(math.log10(size * 1000 / NEXT_UNIT))
    return f"{value:.{max(decimals, 0)}f}"


def duration(microseconds: float) -> str:
    value = microseconds * 1000
    for unit in ("ns", "µs", "ms"):
        if abs(value) < NEXT_UNIT:
            return f"{number(value)} {unit}"
        value /= 1000
    return f"{number(value)} s"


def marked(figure: str, doubtful: bool) -> str:
    return figure + DOUBT_MARK if doubtful else figure


def exact_bytes(count: int) -> str:
    return next((f"{count // size} {unit}" for size, unit in BYTE_UNITS if count and count % size == 0), f"{count} B")


def exact_seconds(value: float) -> str:
    for unit in ("s", "ms", "µs"):
        if abs(value) >= 1 - 1e-12 or value == 0:
            return f"{value:.12g} {unit}"
        value *= 1000
    return f"{value:.12g} ns"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object], limit: int = 8) -> str:
    """Joins the distinct items with commas, in their order, and counts those past `limit` as "and N more"."""
    texts = list(dict.fromkeys(map(str, items)))
    rest = f" and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + rest


def minute(timestamp: str) -> str:
    return timestamp[:16].replace("T", " ")
