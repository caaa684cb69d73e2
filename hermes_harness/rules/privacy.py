"""Removes the user's words and money from the status, for every view.

It fails closed: a text or an amount is dropped unless its type in `base/fields.py` says otherwise. Counts and
switches are public.
"""

from typing import Any, cast

from ..base import fields, shapes
from .status_object import Status


def mask(status: Status) -> Status:
    masked = cast(Status, without_private(status))
    hosts = [host._replace(private=True) for host in masked.harness.hosts]
    return masked._replace(
        foreign={},
        nodes={alias: {"online": node["online"]} for alias, node in status.nodes.items()},
        harness=masked.harness._replace(private=True, hosts=hosts),
    )


def without_private(value: Any) -> Any:
    """Return a record, or a list of them, with no word or amount of the user's."""
    if isinstance(value, list):
        return [without_private(item) for item in value]
    if shapes.is_record(value):
        return type(value)(*(_field(value, name) for name in value._fields))
    return value if isinstance(value, int) else None


def _field(record: Any, name: str) -> object:
    value = getattr(record, name)
    marks = fields.marks(type(record), name)
    for mark in marks:
        if isinstance(mark, fields.Private):
            return mark.stand_in if value else value
    if fields.PUBLIC in marks:
        return value
    return None if fields.AMOUNT in marks else without_private(value)
