"""Reads the kanban boards, which all profiles share. Gives their blocked tasks."""

import os
from typing import NamedTuple

from .. import safe_io, values
from ..environment import Environment
from ..errors import SourceError
from ..survey import Source

SOURCE = Source("kanban", "Check the board with `hermes kanban list`.")
MAX_BOARDS = 16
MAX_TASKS = 20


class BlockedTask(NamedTuple):
    board: str
    id: str
    title: str
    assignee: str


def read_boards(_env: Environment, folder: str) -> dict[str, str] | None:
    """Each named board's database. The default board's lies in the root."""
    paths = {name: f"{folder}/{name}/kanban.db" for name in safe_io.list_folder(folder)}
    boards = [(name, path) for name, path in paths.items() if os.path.lexists(path)]
    if len(boards) > MAX_BOARDS:
        message = f"{folder} holds more than the limit of {MAX_BOARDS} boards"
        raise SourceError(message, hint="Archive boards in Hermes.", salvaged=dict(boards[:MAX_BOARDS]))
    return dict(boards) or None


def read_blocked(_env: Environment, path: str, board: str) -> list[BlockedTask] | None:
    with safe_io.database(path) as db:
        if db is None:
            return None
        query = f"""
            SELECT substr(id, 1, 64), substr(title, 1, {values.MAX_TEXT + 1}), substr(assignee, 1, 64)
            FROM tasks WHERE status = 'blocked' ORDER BY rowid DESC LIMIT {MAX_TASKS}"""
        return [BlockedTask(values.text(board), *map(values.text, row)) for row in db.execute(query)]
