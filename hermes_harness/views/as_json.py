"""Renders the status as one line of JSON, merged over the fields of Omarchy's provider record."""

import json

from ..base import shapes
from ..rules import caps
from ..rules.status_object import Status

MAX_LINE = 1 << 20


def render(status: Status) -> str:
    fields = shapes.dump(status._replace(foreign={}))
    del fields["foreign"]
    return json.dumps(status.foreign | fields, separators=(",", ":"))


def for_another_machine(status: Status) -> str:
    """Return the line, shortened where `hermes-harness receive` would refuse it."""
    line = render(status)
    most = caps.MAX_MORE_ITEMS
    while len(line) >= MAX_LINE and most:
        harness = caps.most_pressing(status.harness, profiles=most // 9 + 1, rows=most // 2, more_items=most)
        line = render(status._replace(foreign={}, nodes={}, harness=harness))
        most //= 2
    return line
