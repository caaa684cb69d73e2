"""Checks the content of our own stored files. Each is one record, with a format version."""

from typing import TypeVar

from . import shapes
from .errors import SourceError

T = TypeVar("T")


class LaterVersionError(SourceError):
    """A later release has written the file, and may want it again."""


def load(record: type[T], version: int, fields: dict[str, object] | None, path: str) -> T | None:
    """Return the record that a file holds, or raise SourceError. `fields` is None where there is no file."""
    if fields is None:
        return None
    found = fields.get("version")
    if isinstance(found, int) and found > version:
        hint = "Update Hermes Harness, or delete the file."
        raise LaterVersionError(f"{path} has a format version that this release does not know", hint=hint)
    if found != version:
        raise SourceError(f"{path} has no valid format version")
    try:
        return shapes.load(record, fields)
    except shapes.ShapeError:
        raise SourceError(f"{path} has the wrong type or value in a field") from None
