"""Renders the sessions that a search has found."""

import json

from ..base import shapes
from ..rules.status_object import Harness
from . import words


def as_json(harness: Harness) -> str:
    return json.dumps(shapes.dump(harness.sessions), separators=(",", ":"))


def as_text(harness: Harness) -> str:
    """Return a line for each session, starting with the id that `hermes-harness go --session` takes."""
    lines = [f"{row.id}  {row.title}  ({words.session_note(harness, row)})" for row in harness.sessions]
    if harness.problems:
        return "\n".join([*lines, "Not everything could be searched."])
    return "\n".join(lines) or "No session matches."
