"""Converts between records and JSON data. A record is a NamedTuple, whose fields are camelCase in JSON."""

from contextlib import suppress
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, cast, get_args, get_origin

from .errors import LaterVersionError, SourceError

T = TypeVar("T")

MAX_NUMBER = 1e30  # JSON can hold numbers that no arithmetic on floats can take
_CONTAINERS = (tuple, list, dict)


class ShapeError(ValueError):
    """The data is not what the record's annotations say."""


def dump(value: Any) -> Any:
    if not isinstance(value, _CONTAINERS):
        return value
    if isinstance(value, list):
        return [dump(item) for item in value]
    if isinstance(value, dict):
        return {key: dump(item) for key, item in value.items()}
    fields = zip(_keys(type(value)), value, strict=True)
    return {key: dump(field) if isinstance(field, _CONTAINERS) else field for key, field in fields}


def load(record: type[T], data: object, *, exact: bool = False) -> T:
    """Return the record that the data describes, or raise ShapeError.

    Unless `exact`, keys that a record lacks are dropped, and a field with a default may be missing.
    """
    return cast(T, _load(record, data, exact))


def load_file(record: type[T], version: int, fields: dict[str, object], path: str) -> T:
    """Return the record that a stored file of ours holds, or raise SourceError."""
    found = fields.get("version")
    if isinstance(found, int) and found > version:
        message = f"{path} has a format version that this release does not know"
        raise LaterVersionError(message, hint=LaterVersionError.HINT)
    if found != version:
        raise SourceError(f"{path} has no valid format version")
    try:
        return load(record, fields)
    except ShapeError:
        raise SourceError(f"{path} has the wrong type or value in a field") from None


def is_record(value: object) -> bool:
    return isinstance(value, tuple) and hasattr(value, "_fields")


def camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(map(str.capitalize, rest))


@cache
def _keys(record: Any) -> list[str]:
    return [camel(name) for name in record._fields]


def _load(shape: Any, data: object, exact: bool) -> object:
    if isinstance(data, (int, float)) and not abs(data) < MAX_NUMBER:
        raise ShapeError("a number is out of range")
    if type(data) is shape or shape is Any or (shape is float and type(data) is int):
        return data
    if isinstance(data, dict) and hasattr(shape, "_fields"):
        return _load_record(shape, data, exact)
    origin, options = _parts(shape)
    if origin in (Union, UnionType):
        if type(data) in options:
            return data
        for option in options:
            with suppress(ShapeError):
                return _load(option, data, exact)
    if origin is Literal and data in options:
        return data
    if origin is list and isinstance(data, list):
        return [_load(options[0], item, exact) for item in data]
    if origin is dict and isinstance(data, dict):
        return {key: _load(options[1], item, exact) for key, item in data.items()}
    raise ShapeError("a value has the wrong type")


@cache
def _parts(shape: Any) -> tuple[Any, tuple[Any, ...]]:
    """Return a generic type's origin and arguments. A marked type counts as a union of that type alone."""
    if get_origin(shape) is Annotated:
        return Union, get_args(shape)[:1]
    return get_origin(shape), get_args(shape)


def _load_record(record: Any, data: dict[str, object], exact: bool) -> object:
    fields = []
    for key, (name, shape) in zip(_keys(record), record.__annotations__.items(), strict=True):
        if key in data:
            fields.append(_load(shape, data[key], exact))
        elif not exact and name in record._field_defaults:
            fields.append(record._field_defaults[name])
        else:
            raise ShapeError(f"{key} is missing")
    if exact and len(data) > len(fields):
        raise ShapeError("a key is unknown")
    return record(*fields)
