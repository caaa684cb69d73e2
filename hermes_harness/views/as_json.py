"""The status object as one line of JSON. Field names become camelCase; the record's stay as they are."""

import json
from functools import cache
from typing import Any

from ..status import Status


def render(status: Status) -> str:
    fields = _plain(status)
    return json.dumps(fields.pop("foreign") | fields, separators=(",", ":"))


def _plain(value: Any) -> Any:
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(map(_camel, value._fields), map(_plain, value), strict=True))
    return [_plain(item) for item in value] if isinstance(value, list) else value


@cache
def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)
