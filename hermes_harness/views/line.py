"""One short line for tmux or a prompt. It has none of the user's words, which either might evaluate."""

from ..rules.status_object import Status
from . import words


def render(status: Status) -> str:
    count = status.harness.item_count()
    line = f"Hermes: {words.headline(status.harness)}"
    return f"{line} ({count})" if count else line
