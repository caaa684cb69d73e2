"""Converts values of any type, as other programs stored them, into safe texts, numbers and times."""

import json
import re
import zlib
from datetime import UTC, datetime
from typing import Any

MAX_TEXT = 200
MAX_RAW_TEXT = 2000  # how much of a stored text a query selects, with room for escape sequences
MAX_COUNT = 2**53  # JavaScript's last exact integer
MAX_AMOUNT = 1e12
_NUMBER = (int, float)
PLAUSIBLE_TIMES = (1e8, 1e10)  # 1973 to 2286

_UNPRINTABLE = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
# The escape sequences of ECMA-48, each in its 7-bit and its 8-bit form. One that is cut short matches too.
_ESCAPE_SEQUENCE = (
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]?"  # CSI: colours and cursor movements
    r"|(?:\x1b[\]PX^_]|[\x9d\x90\x98\x9e\x9f])"  # OSC, DCS, SOS, PM and APC: a string follows,
    r"(?:[^\x07\x1b\x80-\x9f]*(?:\x07|\x1b\\|\x9c)"  # up to its terminator,
    r"|[^\n\x1b\x80-\x9f]*)"  # or else to the end of the line
    r"|\x1b[ -/]*[0-~]?"  # all others, such as the choice of a character set
)


def text(value: object) -> str:
    """Return a string as one printable line of at most MAX_TEXT characters, and anything else as ""."""
    if not isinstance(value, str):
        return ""
    line = value[: MAX_TEXT + 1]
    if not line.isprintable():
        line = without_escapes(value)[: MAX_TEXT + 1]
        line = re.sub(_UNPRINTABLE, " ", line)
    return line.strip() if len(line) <= MAX_TEXT else line[: MAX_TEXT - 1].strip() + "…"


def without_escapes(raw: str) -> str:
    """Return the text without terminal escape sequences, such as colour codes."""
    return raw if raw.isprintable() else re.sub(_ESCAPE_SEQUENCE, "", raw)


def count(value: object) -> int | None:
    """Return the value as a whole number from 0 up, or None if it is not one.

    2.0 counts, since JSON does not tell it from 2. True does not.
    """
    if isinstance(value, bool) or not isinstance(value, _NUMBER):
        return None
    return int(value) if 0 <= value <= MAX_COUNT and value % 1 == 0 else None


def amount(value: object) -> float | None:
    """Return the value as a number from 0 up, or None if it is not one."""
    if isinstance(value, bool) or not isinstance(value, _NUMBER):
        return None
    return value if 0 <= value <= MAX_AMOUNT else None


def listing(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def switch(value: object) -> bool | None:
    return value if isinstance(value, bool) else None


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def parsed(printed: str | bytes | None) -> object:
    """Return the value that a program has printed as JSON, or None if it is not JSON."""
    try:
        return json.loads(printed or "")
    except (ValueError, RecursionError):
        return None


def epoch(value: object) -> float | None:
    """Return a number or an ISO 8601 time as epoch seconds, or None if it is not a plausible time.

    A time without an offset is local.
    """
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
    return datetime.fromtimestamp(seconds, UTC).astimezone().isoformat(timespec="seconds")


def sqlite_uri(path: str) -> str:
    return "file://" + path.replace("%", "%25").replace("?", "%3F").replace("#", "%23")


def digest(words: str) -> str:
    """Return eight hex digits that stand for a text, in an id or a file's name."""
    return f"{zlib.crc32(words.encode(errors='replace')):08x}"
