"""Types for the fields of the status, which say how `--private` and a host's report treat each field.

A text or an amount with a plain type is private: under `--private` it is null.
"""

from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin

PUBLIC = "public"
TIME = "time"
PID = "pid"
AMOUNT = "amount"  # of every float, even if its value is a whole number

Label = Annotated[str, PUBLIC]  # an id, a name of Hermes's or our own wording; never the user's words
Time = Annotated[str, PUBLIC, TIME]  # in ISO 8601; a host's is shifted to this machine's clock
Pid = Annotated[int, PID]  # a host's is dropped


class Private:
    """Marks a field that cannot be null, with what stands in for its value under `--private`."""

    def __init__(self, stand_in: object) -> None:
        self.stand_in = stand_in


def marks(record: type, name: str) -> list[object]:
    """Return the marks of a record's field, also where its type is optional or a list."""
    return _marks_in(record.__annotations__[name])


@cache
def _marks_in(annotation: Any) -> list[object]:
    if annotation is float:
        return [AMOUNT]
    if get_origin(annotation) is Literal:
        return [PUBLIC]
    if get_origin(annotation) is Annotated:
        return list(annotation.__metadata__)
    return [mark for part in get_args(annotation) for mark in _marks_in(part)]
