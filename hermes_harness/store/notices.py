"""notices.json: the alerts whose notices have been dealt with. It holds none of the user's words.

A file that is damaged or of a later version is left as it is. While that lasts, or the file cannot be
written, a spare copy in the runtime folder takes its place, so that no toast is sent twice.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from .. import safe_io
from ..base import folders, formats, shapes
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.survey import Problem, Source, Survey
from ..rules.alerts.lifecycle import Alert, Memory, Provenance, Telling, Toast
from ..rules.sources import digest

FORMAT_VERSION = 1
MAX_IDS = 2000
LIMIT = 4 * safe_io.MIB


class NoticesFile(NamedTuple):
    version: int
    sent: dict[str, float]  # each alert's id, and its `since`
    shown: dict[str, Toast]
    toasts: list[float]
    unseen: list[str]
    ended_at: float
    provenance: dict[str, Provenance] = {}  # noqa: RUF012 - release 1.1 writes none
    tellings: dict[str, Telling] = {}  # noqa: RUF012 - likewise
    sounded_at: float = 0


class Stored(NamedTuple):
    memory: Memory  # without the news and what is hidden
    problem: Problem | None
    may_replace: bool  # notices.json is sound or absent


SOURCE = Source[NoticesFile](
    "notices",
    remedy="Delete the file. No alert is lost by that.",
    describe=lambda file: f"{len(file.sent)} sent",
)


def path(env: Environment) -> str:
    return f"{env.state}/notices.json"


def gather(survey: Survey) -> Stored:
    env = survey.env
    own = survey.read(SOURCE, read, path(env))
    file, problem = own.value, own.problem
    if os.path.lexists(_spare_path(env)) and safe_io.is_private_folder(_spare_folder(env)):
        spare = survey.read(SOURCE, read if own.problem else _read_after_failed_write, _spare_path(env))
        file, problem = spare.value or file, problem or spare.problem
    if file is None and os.path.lexists(f"{env.state}/widget.json"):
        from ..compat import widget_file

        file = _file_of(Memory.empty())._replace(sent=widget_file.notified(env))
    return Stored(_memory_of(file) if file else Memory.empty(), problem, may_replace=own.problem is None)


def read(_env: Environment, path: str) -> NoticesFile | None:
    return formats.load(NoticesFile, FORMAT_VERSION, safe_io.read_json(path, LIMIT, dict), path)


def write(env: Environment, memory: Memory, *, may_replace: bool) -> None:
    """Store the memory in notices.json, or else in the spare copy. Raises OSError if neither takes it."""
    document = shapes.dump(_file_of(memory))
    if may_replace:
        with suppress(OSError):
            safe_io.write_json(path(env), document)
            if os.path.lexists(_spare_path(env)) and safe_io.is_private_folder(_spare_folder(env)):
                os.unlink(_spare_path(env))
            return
    safe_io.make_private_folder(_spare_folder(env))
    safe_io.write_json(_spare_path(env), document)


@contextmanager
def locked(env: Environment, seconds: float) -> Iterator[None]:
    """Keep other notifiers out. Raises BlockingIOError if one is still at work after so many seconds."""
    with ExitStack() as stack:
        try:
            stack.enter_context(safe_io.locked(f"{env.state}/notices.lock", seconds))
        except BlockingIOError:
            raise
        except OSError:
            safe_io.make_private_folder(_spare_folder(env))
            stack.enter_context(safe_io.locked(f"{_spare_path(env)}.lock", seconds))
        yield


def _read_after_failed_write(env: Environment, spare_path: str) -> NoticesFile | None:
    hint = "Free some space on its disk, or correct its folder's permissions."
    raise SourceError(f"{path(env)} could not be written", hint=hint, salvaged=read(env, spare_path))


def _spare_folder(env: Environment) -> str:
    return f"{env.xdg('XDG_RUNTIME_DIR', '/tmp')}/{folders.NAME}-{os.geteuid()}"


def _spare_path(env: Environment) -> str:
    return f"{_spare_folder(env)}/notices-{digest(env.state)}.json"


def _memory_of(file: NoticesFile) -> Memory:
    alerts = {
        each: Alert(
            since, file.provenance.get(each), file.shown.get(each), file.tellings.get(each, Telling())
        )
        for each, since in file.sent.items()
    }
    return Memory(
        alerts=alerts,
        hidden={},
        sent_at=file.toasts,
        unseen=file.unseen,
        changed_at=file.ended_at,
        sounded_at=file.sounded_at,
    )


def _file_of(memory: Memory) -> NoticesFile:
    newest = list(memory.alerts.items())[-MAX_IDS:]
    return NoticesFile(
        version=FORMAT_VERSION,
        sent={each: alert.since for each, alert in newest},
        shown={each: alert.toast for each, alert in newest if alert.toast},
        toasts=memory.sent_at,
        unseen=memory.unseen,
        ended_at=memory.changed_at,
        provenance={each: alert.provenance for each, alert in newest if alert.provenance},
        tellings={each: alert.telling for each, alert in newest if alert.telling != Telling()},
        sounded_at=memory.sounded_at,
    )
