"""The status object as one line of JSON, on top of the record's own fields."""

import json

from ..base import shapes
from ..rules.report import Status


def render(status: Status) -> str:
    fields = shapes.dump(status)
    return json.dumps(fields.pop("foreign") | fields, separators=(",", ":"))
