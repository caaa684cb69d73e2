"""Turns values of any type, as other programs stored them, into ones fit to print."""

import re
from datetime import datetime
from typing import Any

MAX_TEXT = 200
MAX_COUNT = 2**53  # JavaScript's last exact integer
_NUMBER = (int, float)
PLAUSIBLE_TIMES = (1e8, 1e10)  # 1973 to 2286

_UNPRINTABLE = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"


def text(value: object) -> str:
    """One capped line without control characters; "" for anything but a string."""
    if not isinstance(value, str):
        return ""
    line = value[: MAX_TEXT + 1]
    if not line.isprintable():
        line = re.sub(_UNPRINTABLE, " ", line)
    return line.strip() if len(line) <= MAX_TEXT else line[: MAX_TEXT - 1].strip() + "…"


def count(value: object) -> int | None:
    """A whole number from 0 up. JSON does not tell 2 from 2.0, but true is not 1."""
    if isinstance(value, bool) or not isinstance(value, _NUMBER):
        return None
    return int(value) if 0 <= value <= MAX_COUNT and value % 1 == 0 else None


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def epoch(value: object) -> float | None:
    """Epoch seconds from a number or an ISO 8601 time. A time without an offset is local."""
    if isinstance(value, str):
        try:
            value = datetime.fromisoformat(value).timestamp()
        except (ValueError, OverflowError):
            return None
    earliest, latest = PLAUSIBLE_TIMES
    return value if isinstance(value, _NUMBER) and earliest < value < latest else None


def iso(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="seconds")
