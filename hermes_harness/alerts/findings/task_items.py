"""The rule for kanban boards: an item for each task that waits for a person."""

from collections.abc import Iterator

from ...base import values
from ...base.vocabulary import DEFAULT
from ...probes.kanban import Boards
from ...rules import sources
from ...rules.sources import Unjudged
from .items import Finding, Subject


def of_boards(boards: Boards, profiles: list[str]) -> Iterator[Finding]:
    if not boards.list_is_read:
        yield Unjudged(sources.BOARD_LIST)
    for board in boards.unread:
        yield Unjudged(sources.key("board", board))
    for task in boards.tasks:
        profile = task.assignee if task.assignee in profiles else DEFAULT
        item = Subject("kanban", profile, f"{task.board} {task.id}").item(
            "parked" if task.parked else "blocked",
            detail=task.title or values.text(task.id),
            sources=[sources.BOARD_LIST, sources.key("board", task.board), *sources.in_profile(profile)],
        )
        yield item._replace(task_id=task.id, board=task.board)
