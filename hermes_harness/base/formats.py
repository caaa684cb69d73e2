"""Our own stored files. Each is one record, with a format version."""

from typing import TypeVar

from . import shapes
from .errors import SourceError

T = TypeVar("T")


def load(record: type[T], version: int, fields: dict[str, object] | None, path: str) -> T | None:
    """`fields` is None where there is no file."""
    if fields is None:
        return None
    if fields.get("version") != version:
        raise SourceError(f"{path} has a format version that this release does not know")
    try:
        return shapes.load(record, fields)
    except shapes.ShapeError:
        raise SourceError(f"{path} has the wrong type in a field") from None
