"""Renders the status as one short line for tmux or a shell prompt.

The line has no text of the user's, since tmux or the shell might evaluate it.
"""

from ..rules.status_object import Status
from . import words


def render(status: Status) -> str:
    count = status.harness.item_count()
    line = f"Hermes: {words.headline(status.harness)}"
    return f"{line} ({count})" if count else line
