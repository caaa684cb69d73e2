"""Reads the tasks that wait for a person from the kanban boards, which all profiles share."""

import os
from typing import NamedTuple

from .. import safe_io
from ..base import values
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.survey import Source, Survey, how_many

MAX_BOARDS = 100
MAX_TASKS = 5000
PARKED_AFTER = 2  # blocks, after which Hermes sends a task to triage for a person to decide


class BlockedTask(NamedTuple):
    board: str
    id: str
    title: str
    assignee: str
    parked: bool


class Boards(NamedTuple):
    tasks: list[BlockedTask]
    list_is_read: bool
    unread: list[str]  # the names of the boards that could not be read in full


_REMEDY = "Check the board with `hermes kanban list`."
BOARDS = Source[dict[str, str]]("kanban", remedy=_REMEDY, describe=how_many)
TASKS = Source[list[BlockedTask]]("kanban", remedy=_REMEDY, describe=how_many, seconds=6)


def gather(survey: Survey, root: str) -> Boards:
    listing = survey.read(BOARDS, read_boards, f"{root}/kanban/boards")
    paths = [("default", f"{root}/kanban.db"), *(listing.value or {}).items()]
    readings = [(board, survey.start(TASKS, read_blocked, path, board)) for board, path in paths]
    return Boards(
        tasks=[task for _, reading in readings for task in reading.value or []],
        list_is_read=listing.problem is None,
        unread=[values.text(board) for board, reading in readings if reading.problem],
    )


def read_boards(_env: Environment, folder: str) -> dict[str, str] | None:
    """Return the path of each named board's database. The default board is not among them."""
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
        columns = {row[1] for row in db.execute("PRAGMA table_info(tasks)")}
        blocks = "block_recurrences" if "block_recurrences" in columns else "0"
        query = f"""
            SELECT substr(id, 1, 64), substr(title, 1, {values.MAX_RAW_TEXT}), substr(assignee, 1, 64), status
            FROM tasks WHERE status = 'blocked' OR (status = 'triage' AND {blocks} >= {PARKED_AFTER})
            ORDER BY rowid DESC LIMIT {MAX_TASKS + 1}"""
        tasks = [
            BlockedTask(
                board=values.text(board),
                id=values.text(task),
                title=values.text(title),
                assignee=values.text(assignee),
                parked=status == "triage",
            )
            for task, title, assignee, status in db.execute(query)
        ]
    if len(tasks) > MAX_TASKS:
        raise SourceError(
            f"{path} holds more than the limit of {MAX_TASKS:,} blocked tasks", salvaged=tasks[:-1]
        )
    return tasks
