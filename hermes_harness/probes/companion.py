"""Reads the companion's state files, one for each Hermes process: the latest turns and the open waits.

An installed companion outlives updates of this package, so one that is too old to be read is named.
"""

import os
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any, NamedTuple, get_args

from .. import cache, safe_io
from ..base import values
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.fields import PUBLIC, Label
from ..base.survey import Source, Survey, how_many
from ..base.vocabulary import PLUGIN, WAITING, Holder, TurnState
from . import agents, process
from .registry import Opening

FORMAT_VERSION = 2
REVISION = 1  # an earlier companion can freeze its Hermes
LIMIT = 2 * safe_io.MIB
MAX_FILES = 1000
NEWS_SECONDS = 600  # how long an exited process's file is still read, and a dropped turn reported
CLOSED_SECONDS = 24 * 3600  # how long a dead process's closed turn is taken; its file may stay for good
LONGEST_WAIT_SECONDS = 365 * 24 * 3600
REFUSED_LOGIN = ("auth", "auth_permanent")  # Hermes's labels
BELL = "bell"
STAMP = "installed"


class Waited(NamedTuple):
    """A wait that ended with no sign that it was answered."""

    kind: str
    since: float
    until: float
    seconds: float  # without time that the machine was suspended
    timed_out: bool
    reason: str | None
    allowed_seconds: float | None = None  # if Hermes has said


class Context(NamedTuple):
    tokens: int
    limit: int | None


class Progress(NamedTuple):
    """When a working turn last showed a sign of life."""

    at: float
    awake: float  # the same moment on the monotonic clock
    step_seconds: float  # that its present step may take


class Fallback(NamedTuple):
    model: str  # that has taken over
    at: float


class Failure(NamedTuple):
    """The failure of an earlier turn, which the turns since have not ended."""

    at: float
    started_at: float
    reason: str | None
    failures: int = 1  # in a row


class Turn(NamedTuple):
    """One entry of a state file: a turn, or a wait if its state is in WAITING."""

    session_id: str
    profile: str
    state: TurnState
    since: float
    started_at: float
    holder: Holder
    writer: int  # the pid, as the process itself knows it
    file: str = ""  # the name of the file that it is in
    request: int | None = None  # for a wait, its number in that process
    allowed_seconds: float | None = None  # for a wait, if Hermes has said
    closed_at: float | None = None
    cause: str | None = None
    reason: str | None = None
    tool: str | None = None
    context: Context | None = None
    yolo: bool | None = None
    waited: tuple[Waited, ...] = ()
    progress: Progress | None = None
    fallback: Fallback | None = None
    work_started_at: float | None = None  # if it carries on earlier turns, when the first of those began
    refused_at: float | None = None  # when an earlier turn's login was refused, with no reply since
    failed_before: Failure | None = None
    automatic: bool = False  # Hermes has started the turn by itself
    guessed: bool = False  # a wait that is known only from a tool that stays open
    # `lease`, `erred_at` and `fails_until` let rules/turns.py tell whether and how a turn ended with no hook.
    lease: str | None = None
    delegated: bool = False
    erred_at: float | None = None
    fails_until: float = 0

    def is_own(self) -> bool:
        """Return whether it is a turn of the user's: neither a wait nor a subagent's."""
        return self.state not in WAITING and not self.delegated


class RefusedLogin(NamedTuple):
    """A refused login after which the session got no reply. It outlasts its turn and its process."""

    session_id: str
    profile: str
    file: str
    at: float
    tries_another: bool  # the turn was not seen to end, so another key or provider may yet answer


class Reporter(NamedTuple):
    """A living Hermes process that has loaded the companion."""

    pid: int | None  # None if it cannot be seen from here
    file: str
    session_id: str | None = None  # that its terminal shows; only the classic CLI tells
    yolo: bool | None = None  # in that session
    folder: str = ""  # where that session works
    commands: dict[str, str] = {}  # the session key of each background command, by its id
    is_outdated: bool = False  # it was loaded before an update that matters
    openings: dict[str, Opening] = {}  # by session, those that it has open for the TUI or Desktop
    is_one_shot: bool = False  # it was started with its prompt

    def sessions(self) -> list[str]:
        """Return the ids of all the sessions that it has open."""
        return [self.session_id] if self.session_id else list(self.openings)


class StateFile(NamedTuple):
    turns: list[Turn]
    reporter: Reporter | None  # None if the process is dead
    refusals: list[RefusedLogin] = []
    writer: process.Process | None = None  # None if it is dead, or cannot be seen from here


class Recorded(NamedTuple):
    turns: list[Turn]
    folder_is_read: bool
    unread_files: list[str]  # the names of the unread files whose process may be alive
    reporters: list[Reporter] = []
    refusals: list[RefusedLogin] = []


class Bell(NamedTuple):
    path: Label
    installed_at: Annotated[float, PUBLIC]


_DROPPED_HINT = "The least pressing are left out."  # a file with this problem still counts as read
_REMEDY = "Delete the file, or run `hermes-companion install` again and restart Hermes."
FILES = Source[list[str]]("companion", remedy=_REMEDY, describe=how_many)
FILE = Source[StateFile]("companion", remedy=_REMEDY, describe=lambda file: how_many(file.turns))


def gather(survey: Survey, hermes_root: str) -> Recorded:
    listing = survey.read(FILES, read_names, state_folder(hermes_root))
    paths = listing.value or []
    unread = paths[:-MAX_FILES]
    files = []
    for path in paths[-MAX_FILES:]:
        reading = survey.read(FILE, read_file, path)
        files += [reading.value] if reading.value else []
        if reading.problem and reading.problem.hint != _DROPPED_HINT:
            unread.append(path)
    cache.forget_others(survey.env, "companion", paths)
    return Recorded(
        turns=[turn for file in files for turn in file.turns],
        reporters=[file.reporter for file in files if file.reporter],
        refusals=[refusal for file in files for refusal in file.refusals],
        folder_is_read=listing.value is not None or listing.problem is None,
        unread_files=[os.path.basename(path) for path in unread if _writer_may_live(path)],
    )


def bell(hermes_root: str) -> Bell | None:
    folder = state_folder(hermes_root)
    installed_at = safe_io.modified_at(f"{folder}/{STAMP}")
    return None if installed_at is None else Bell(f"{folder}/{BELL}", installed_at)


def state_folder(hermes_root: str) -> str:
    return f"{hermes_root}/{PLUGIN}"


def read_names(env: Environment, folder: str) -> list[str] | None:
    """Return the paths of the state files, less those of processes that exited a while ago.

    Those of exited processes come first, and each group has its oldest first.
    """
    names = set(safe_io.list_folder(folder))
    files = []
    for name in names:
        if name.endswith(".json"):
            written_at = safe_io.modified_at(f"{folder}/{name}") or env.now
            # A process that exits normally deletes its lock file.
            exited = name.startswith("p") and _lock_of(name) not in names
            if not exited or env.now - written_at < NEWS_SECONDS:
                files.append((not exited, written_at, f"{folder}/{name}"))
    paths = [path for _, _, path in sorted(files)]
    if len(paths) > MAX_FILES:
        message = f"{folder} holds more than the limit of {MAX_FILES:,} files"
        raise SourceError(message, hint="The oldest are not read.", salvaged=paths)
    return paths if os.path.isdir(folder) else None


def read_file(env: Environment, path: str) -> StateFile | None:
    """Return what a state file says. That of a live process is read again only when it has changed."""

    def holds(last: StateFile | None) -> bool:
        return last is not None and last.writer is not None and process.find(last.writer.pid) == last.writer

    read_now = partial(_read_file, env, path)
    return cache.remembered(env, f"companion {path}", safe_io.fingerprint(path), read_now, holds=holds)


def _read_file(env: Environment, path: str) -> StateFile | None:
    fields = safe_io.read_json(path, LIMIT, dict, follow=False)
    if fields is None:
        return None
    if fields.get("version") == 1:
        return _too_old(env, fields)
    if fields.get("version") != FORMAT_VERSION:
        hint = "Update Hermes Harness, or run `hermes-companion install` and restart Hermes."
        raise SourceError(f"{path} has a format version that this release does not know", hint=hint)
    writer = values.count(fields.get("pid"))
    entries = fields.get("turns")
    if not writer or not isinstance(entries, list):
        raise SourceError(f"{path} has the wrong type in its pid or its list")

    found = process.started(env, writer, fields.get("startTime"))
    alive = found is not None or safe_io.is_locked(_lock_of(path))
    profile = values.text(fields.get("profile"))
    pid = _hermes_pid(found) if found else None
    name = os.path.basename(path)
    turns = [_turn(values.mapping(entry), name, profile, writer, pid) for entry in entries]
    valid = [turn for turn in turns if turn]
    refusals = [refusal for turn in valid if (refusal := _refusal(turn))]
    if alive:
        arguments = agents.hermes_arguments(found.arguments()) if found else None
        reporter = _reporter(fields, name, pid)._replace(is_one_shot=agents.is_one_shot(arguments or []))
        current = StateFile(valid, reporter, refusals, found)
    else:
        lost = [_as_lost(turn) for turn in valid if _was_cut_off(turn)]
        closed = [turn for turn in valid if turn.closed_at and env.now - turn.closed_at < CLOSED_SECONDS]
        current = StateFile(closed + lost, None, refusals)
    if None in turns:
        raise SourceError(f"{path} has a session of the wrong type", salvaged=current)
    if alive and env.now - (values.epoch(fields.get("droppedAt")) or 0) < NEWS_SECONDS:
        message = f"pid {writer} has had more turns at once than the companion follows"
        raise SourceError(message, hint=_DROPPED_HINT, salvaged=current)
    return current


def _too_old(env: Environment, fields: dict[str, Any]) -> StateFile:
    """Name the process that runs a companion of format 1. The file of a dead one says nothing."""
    if writer := process.started(env, fields.get("pid"), fields.get("startTime")):
        message = f"pid {writer.pid} runs the companion of release 1.0, so its approvals are not seen"
        raise SourceError(message, hint="Run `hermes-companion install`, and restart that Hermes.")
    return StateFile([], reporter=None)


def _hermes_pid(writer: process.Process) -> int:
    """Return the pid of the Hermes that a state file is about. Its plugins may run in a child of it."""
    return writer.parent if "hermes_cli.plugin_host_child" in writer.arguments() else writer.pid


def _reporter(fields: dict[str, Any], file: str, pid: int | None) -> Reporter:
    terminal = values.mapping(fields.get("terminal"))
    return Reporter(
        pid=pid,
        file=file,
        session_id=values.text(terminal.get("session")) or None,
        yolo=values.switch(terminal.get("yolo")),
        folder=values.text(terminal.get("folder")),
        commands={name: values.text(key) for name, key in values.mapping(fields.get("background")).items()},
        is_outdated=(values.count(fields.get("revision")) or 0) < REVISION,
        openings={
            values.text(session): _opening(values.mapping(entry), pid)
            for session, entry in values.mapping(fields.get("open")).items()
        },
    )


def _opening(fields: dict[str, Any], pid: int | None) -> Opening:
    holder = Holder(pid, values.text(fields.get("platform")) or None)
    return Opening(holder, values.epoch(fields.get("since")) or 0, values.text(fields.get("folder")))


def _refusal(turn: Turn) -> RefusedLogin | None:
    """Return the refused login of the turn, or else that of an earlier one which it has taken over."""
    refused = partial(RefusedLogin, turn.session_id, turn.profile, turn.file)
    is_refused = turn.is_own() and turn.reason in REFUSED_LOGIN
    if is_refused and turn.state == "failed":
        return refused(turn.since, tries_another=False)
    if turn.refused_at:
        return refused(turn.refused_at, tries_another=False)
    if is_refused and turn.erred_at:  # only a turn whose end the companion cannot see has that time
        return refused(turn.erred_at, tries_another=True)
    return None


def _was_cut_off(turn: Turn) -> bool:
    """Return whether a dead process was killed during this turn. An exit would have closed it."""
    return turn.is_own() and turn.state == "working" and not turn.closed_at


def _as_lost(turn: Turn) -> Turn:
    last_seen_at = turn.progress.at if turn.progress else turn.since
    return turn._replace(
        state="failed", cause="lost", reason=None, since=last_seen_at, closed_at=last_seen_at
    )


def _writer_may_live(path: str) -> bool:
    """Return whether the process of an unreadable file may be alive. A dead one has no open wait."""
    pid = os.path.basename(path).removeprefix("p").partition("-")[0]
    return not pid.isdecimal() or process.find(int(pid)) is not None or safe_io.is_locked(_lock_of(path))


def _turn(entry: dict[str, Any], file: str, profile: str, writer: int, pid: int | None) -> Turn | None:
    session = values.text(entry.get("session"))
    since = values.epoch(entry.get("since"))
    if not session or since is None or entry.get("state") not in get_args(TurnState):
        return None
    return Turn(
        session_id=session,
        profile=profile,
        state=entry["state"],
        since=since,
        started_at=values.epoch(entry.get("startedAt")) or since,
        holder=Holder(pid, values.text(entry.get("platform")) or None),
        writer=writer,
        file=file,
        request=values.count(entry.get("request")),
        allowed_seconds=_seconds(entry.get("allowedSeconds")),
        closed_at=values.epoch(entry.get("closedAt")),
        cause=values.text(entry.get("cause")) or None,
        reason=values.text(entry.get("reason")) or None,
        tool=values.text(entry.get("tool")) or None,
        context=_context(values.mapping(entry.get("context"))),
        yolo=values.switch(entry.get("yolo")),
        waited=tuple(_waited(values.mapping(entry.get("waited")))),
        progress=_progress(values.mapping(entry.get("progress"))),
        fallback=_fallback(values.mapping(entry.get("fallback"))),
        work_started_at=values.epoch(entry.get("workStartedAt")),
        refused_at=values.epoch(entry.get("refusedAt")),
        failed_before=_failure(values.mapping(entry.get("failedBefore"))),
        automatic=entry.get("automatic") is True,
        guessed=entry.get("guessed") is True,
        lease=entry["lease"] if isinstance(entry.get("lease"), str) else None,
        delegated=entry.get("delegated") is True,
        erred_at=values.epoch(entry.get("erredAt")),
        fails_until=values.epoch(entry.get("failsUntil")) or 0,
    )


def _context(fields: dict[str, Any]) -> Context | None:
    tokens = values.count(fields.get("tokens"))
    return None if tokens is None else Context(tokens, values.count(fields.get("limit")) or None)


def _fallback(fields: dict[str, Any]) -> Fallback | None:
    at = values.epoch(fields.get("at"))
    return Fallback(values.text(fields.get("model")), at) if at else None


def _failure(fields: dict[str, Any]) -> Failure | None:
    at = values.epoch(fields.get("at"))
    started_at = values.epoch(fields.get("startedAt"))
    reason = values.text(fields.get("reason")) or None
    failures = values.count(fields.get("failures")) or 1
    return Failure(at, started_at, reason, failures) if at and started_at else None


def _progress(fields: dict[str, Any]) -> Progress | None:
    at = values.epoch(fields.get("at"))
    awake = fields.get("awake")
    step_seconds = values.count(fields.get("stepSeconds"))
    return Progress(at, awake, step_seconds) if at and step_seconds and isinstance(awake, float) else None


def _waited(by_kind: dict[str, Any]) -> Iterator[Waited]:
    for kind, stored in by_kind.items():
        fields = values.mapping(stored)
        since, until = values.epoch(fields.get("since")), values.epoch(fields.get("until"))
        if since and until:
            seconds = fields.get("seconds")
            yield Waited(
                kind=values.text(kind),
                since=since,
                until=until,
                seconds=seconds if isinstance(seconds, float) else until - since,
                timed_out=fields.get("timedOut") is True,
                reason=values.text(fields.get("reason")) or None,
                allowed_seconds=_seconds(fields.get("allowedSeconds")),
            )


def _seconds(value: object) -> float | None:
    return value if isinstance(value, float) and 0 < value <= LONGEST_WAIT_SECONDS else None


def _lock_of(state_file: str) -> str:
    return f"{state_file.removesuffix('.json')}.lock"
