"""Renders the status as one line of JSON, merged over the fields of Omarchy's provider record."""

import json

from ..base import shapes
from ..rules.status_object import Status


def render(status: Status) -> str:
    fields = shapes.dump(status._replace(foreign={}))
    del fields["foreign"]
    return json.dumps(status.foreign | fields, separators=(",", ":"))
