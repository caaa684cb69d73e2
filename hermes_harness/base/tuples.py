"""Provides a `NamedTuple` that is much faster to define than `typing.NamedTuple`.

The standard one compiles a constructor for each class. For the records that a poll imports, that is an eighth
of its time. The type checker sees the standard one.
"""

from operator import itemgetter
from typing import TYPE_CHECKING

__all__ = ["NamedTuple"]

if TYPE_CHECKING:
    from typing import NamedTuple
else:

    class NamedTuple(tuple):
        __slots__ = ()

        def __init_subclass__(cls) -> None:
            cls._fields = tuple(cls.__annotations__)
            cls._field_defaults = {name: vars(cls)[name] for name in cls._fields if name in vars(cls)}
            for index, name in enumerate(cls._fields):
                setattr(cls, name, property(itemgetter(index)))

        def __new__(cls, *values: object, **named: object) -> "NamedTuple":
            if named or len(values) != len(cls._fields):
                given = cls._field_defaults | named
                if values:
                    given.update(zip(cls._fields, values, strict=False))
                if len(given) != len(cls._fields) or len(values) > len(given):
                    raise TypeError(f"{cls.__name__} takes {', '.join(cls._fields)}")
                values = map(given.__getitem__, cls._fields)
            return tuple.__new__(cls, values)

        def __getnewargs__(self) -> tuple[object, ...]:
            return tuple(self)

        def _asdict(self) -> dict[str, object]:
            return dict(zip(self._fields, self, strict=True))

        def _replace(self, **changes: object) -> "NamedTuple":
            return type(self)(**self._asdict() | changes)
