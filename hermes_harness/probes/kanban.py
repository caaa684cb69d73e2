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
STRANDED_SECONDS = 1800  # as in Hermes. Until then, a worker that is no profile may claim a task


class BlockedTask(NamedTuple):
    board: str
    id: str
    title: str
    assignee: str
    status: str  # blocked, triage, ready or review


class Workers(NamedTuple):
    """Who takes tasks up without a person."""

    profiles: list[str] | None  # None if they are not all known
    take_reviews: bool


class Boards(NamedTuple):
    tasks: list[BlockedTask]
    list_is_read: bool
    unread: list[str]  # the names of the boards that could not be read in full


_REMEDY = "Check the board with `hermes kanban list`."
BOARDS = Source[dict[str, str]]("kanban", remedy=_REMEDY, describe=how_many)
TASKS = Source[list[BlockedTask]]("kanban", remedy=_REMEDY, describe=how_many, seconds=6)


def gather(survey: Survey, root: str, workers: Workers) -> Boards:
    listing = survey.read(BOARDS, read_boards, f"{root}/kanban/boards")
    paths = [("default", f"{root}/kanban.db"), *(listing.value or {}).items()]
    readings = []
    for board, path in paths:
        look = survey.start if os.path.lexists(path) else survey.read  # an absent one needs no thread
        readings.append((board, look(TASKS, read_blocked, path, board, workers)))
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


def read_blocked(env: Environment, path: str, board: str, workers: Workers) -> list[BlockedTask] | None:
    with safe_io.database(path) as db:
        if db is None:
            return None
        columns = {row[1] for row in db.execute("PRAGMA table_info(tasks)")}
        conditions = ["status = 'blocked'"]
        profiles: list[str] = []
        if "block_recurrences" in columns:
            conditions.append(f"status = 'triage' AND block_recurrences >= {PARKED_AFTER}")
        if not workers.take_reviews:
            conditions.append("status = 'review'")
        has_events = db.execute(
            "PRAGMA table_info(task_events)"
        ).fetchone()  # Hermes may be making the tables
        if workers.profiles and "claim_lock" in columns and has_events:
            profiles = workers.profiles
            conditions.append(_is_stranded(env, len(profiles)))
        query = f"""
            SELECT substr(id, 1, 64), substr(title, 1, {values.MAX_RAW_TEXT}), substr(assignee, 1, 64), status
            FROM tasks WHERE {" OR ".join(conditions)}
            ORDER BY rowid DESC LIMIT {MAX_TASKS + 1}"""
        tasks = [
            BlockedTask(
                board=values.text(board),
                id=values.text(task),
                title=values.text(title),
                assignee=values.text(assignee),
                status=status,
            )
            for task, title, assignee, status in db.execute(query, profiles)
        ]
    if len(tasks) > MAX_TASKS:
        raise SourceError(
            f"{path} holds more than the limit of {MAX_TASKS:,} blocked tasks", salvaged=tasks[:-1]
        )
    return tasks


def _is_stranded(env: Environment, profile_count: int) -> str:
    """Return the SQL condition that a task has long been ready for none of the profiles, which are bound."""
    ready_at = """
        SELECT max(created_at) FROM task_events
        WHERE task_id = tasks.id AND kind IN ('created', 'promoted', 'reclaimed', 'unblocked')"""
    return f"""
        status = 'ready' AND claim_lock IS NULL AND lower(assignee) NOT IN (''{", ?" * profile_count})
        AND coalesce(({ready_at}), created_at) <= {env.now - STRANDED_SECONDS}"""
