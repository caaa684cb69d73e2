"""Between records and JSON data. A record is a NamedTuple, whose fields are camelCase in JSON."""

from contextlib import suppress
from functools import cache
from types import UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin

T = TypeVar("T")


class ShapeError(ValueError):
    """The data is not what the record's annotations say."""


def dump(value: Any) -> Any:
    if is_record(value):
        return dict(zip(map(camel, value._fields), map(dump, value), strict=True))
    if isinstance(value, list):
        return [dump(item) for item in value]
    if isinstance(value, dict):
        return {key: dump(item) for key, item in value.items()}
    return value


def load(record: type[T], data: object) -> T:
    """Keys that the record lacks are dropped. A field may be missing only if it has a default."""
    return cast(T, _load(record, data))


def is_record(value: object) -> bool:
    return isinstance(value, tuple) and hasattr(value, "_fields")


@cache
def camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def _load(shape: Any, data: object) -> object:
    if shape is Any or type(data) is shape or (shape is float and type(data) is int):
        return data
    origin = get_origin(shape)
    options = get_args(shape)
    if origin is Literal and data in options:
        return data
    if origin in (Union, UnionType):
        for option in options:
            with suppress(ShapeError):
                return _load(option, data)
    if origin is list and isinstance(data, list):
        return [_load(options[0], item) for item in data]
    if origin is dict and isinstance(data, dict):
        return {key: _load(options[1], item) for key, item in data.items()}
    if hasattr(shape, "_fields") and isinstance(data, dict):
        return _load_record(shape, data)
    raise ShapeError("a value has the wrong type")


def _load_record(record: Any, data: dict[str, object]) -> object:
    fields = {}
    for name, shape in record.__annotations__.items():
        if camel(name) in data:
            fields[name] = _load(shape, data[camel(name)])
        elif name not in record._field_defaults:
            raise ShapeError(f"{camel(name)} is missing")
    return record(**fields)
