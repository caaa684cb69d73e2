"""Renders the status as a line for another machine, short enough for `hermes-harness receive`."""

from ..rules import caps
from ..rules.status_object import Status
from . import as_json

MAX_LINE = 1 << 20


def render(status: Status) -> str:
    line = as_json.render(status)
    most = caps.MAX_MORE_ITEMS
    while len(line) >= MAX_LINE and most:
        harness = caps.most_pressing(status.harness, profiles=most // 9 + 1, rows=most // 2, more_items=most)
        line = as_json.render(status._replace(foreign={}, nodes={}, harness=harness))
        most //= 2
    return line
