"""Takes the user to a session, to the log behind an item, or to Hermes. It never starts a second copy."""

import os
import shlex
from collections.abc import Sequence

from .. import safe_io
from ..alerts import causes, ledger
from ..base import values
from ..base.environment import Environment, own_command
from ..base.errors import ActError
from ..base.survey import Survey
from ..base.vocabulary import TERMINALS
from ..probes import config, process, profiles
from ..rules.sessions import Session
from ..rules.status_object import Harness, Item, News, Status
from . import clients, terminals, windows
from .locations import Location

_WITH_A_WINDOW = (None, *TERMINALS, "desktop")


def to_target(env: Environment, status: Status, target: Item | News) -> Session | None:
    """Do the action of an item or of news. Return the session, if it led to one."""
    destination = (
        target.destination if isinstance(target, News) else causes.find(target.kind, target.cause).destination
    )
    hermes = ["hermes", "-p", target.profile]
    if destination == "session" and target.session_id:
        return to_session(env, status, target.session_id, target.profile)
    if destination == "login":
        _start(env, status, ["-p", target.profile, "model"], None)
    elif destination == "task" and isinstance(target, Item):
        _page(env, status, [*hermes, "kanban", f"--board={target.board}", "show", "--", target.task_id or ""])
    elif destination == "pairing":
        _page(env, status, [*hermes, "pairing", "list"])
    elif destination in ("job-output", "gateway-log", "unit-journal"):
        terminals.open_on(env, terminals.log_command(env, target, destination))
    else:
        to_hermes(env, status, target.profile)
    return None


def to_job(env: Environment, status: Status, job_id: str, profile: str | None) -> None:
    """Show a job's last output. That may outlast the job."""
    profiles_with_it = (job.profile for job in status.harness.cron if job.id == job_id)
    terminals.open_on(
        env, terminals.last_output(env, profile or next(profiles_with_it, status.harness.profile), job_id)
    )


def to_usage(env: Environment) -> None:
    """Open the panel's Usage page or, with no widget, the text view."""
    shell = env.program("omarchy-shell")
    if not (shell and safe_io.ask(env, [shell, "hermes-harness", "page", "Usage"], 3) == "ok\n"):
        view = terminals.paged(env, own_command("hermes-status", "--skip-nodes", "--format=text"))
        windows.open_terminal(env, env.carrying(view))


def to_session(
    env: Environment, status: Status, session_id: str, profile: str | None, folder: str | None = None
) -> Session:
    """Go to an open session, or resume a closed one: in `folder`, or else in the folder where it worked."""
    matches = [
        row for row in status.harness.sessions if row.id == session_id and profile in (None, row.profile)
    ]
    if not matches:
        raise ActError(f"no session has the id {session_id!r}; `hermes sessions list` shows the ids")
    session = matches[0]
    if session.pid:
        to_process(env, session.pid, session.surface)
    elif pid := unreported_holder(env, status.harness, session):
        to_process(env, pid, None)
    elif session.is_held():
        raise ActError("this session is open in a process that cannot be seen from here; continue it there")
    else:
        _resume(env, status, session, folder)
    return session


def to_process(env: Environment, pid: int, surface: str | None) -> None:
    # A gateway may well run in a terminal, but that is not where its user answers.
    if surface not in _WITH_A_WINDOW:
        raise ActError(
            f"This session is open in {values.text(surface).capitalize()} (pid {pid}). Continue it there."
        )
    location = Location(env, pid)
    if not location.reach():
        raise ActError(f"No window found. This session runs {location.describe()}.")


def to_hermes(env: Environment, status: Status, profile: str | None) -> None:
    """Go to a Hermes that is open in that profile, or else start one."""
    selected = status.harness.profile
    for client in clients.running(env, profiles.root(env)):
        if (
            client.tty
            and (client.profile or selected) == (profile or selected)
            and Location(env, client.pid).reach()
        ):
            return
    new(env, status, profile)


def new(env: Environment, status: Status, profile: str | None, folder: str | None = None) -> None:
    _require_folder(env, folder)
    _start(env, status, ["-p", profile] if profile else [], folder)


def _resume(env: Environment, status: Status, session: Session, folder: str | None) -> None:
    _require_folder(env, folder)
    settings = config.gather(Survey(env), profiles.folder(env, session.profile)).value or config.Config()
    if folder is None and session.works_here(settings):
        folder = _own_folder(env, session)
    profile, resume = ["-p", session.profile], ["--resume", session.id]
    cli = ["--cli"] if settings.prefers_tui else []
    stored = session.started_in
    if folder and stored and os.path.isdir(stored) and not os.path.samefile(stored, folder):
        # Hermes moves to the stored folder and takes its tools along, even with --no-restore-cwd, unless it
        # is there already. So the CLI starts there, as under `hermes -w`, and only its tools get the folder.
        # It would overwrite TERMINAL_CWD if _HERMES_GATEWAY were not set.
        variables = [f"TERMINAL_CWD={os.path.abspath(folder)}", "_HERMES_GATEWAY=1"]
        _start(env, status, [*profile, *cli, *resume], stored, prefix=["env", *variables])
    else:
        interface = {"tui": ["--tui"], "cli": cli}.get(session.source or "", [])
        _start(env, status, [*profile, *interface, *resume], folder)


def _own_folder(env: Environment, session: Session) -> str | None:
    if session.cwd and not os.path.isdir(session.cwd):
        command = f"hermes-harness go --session {shlex.quote(session.id)} --folder DIR"
        raise ActError(f"{_named(env, session.cwd)} is gone; to resume elsewhere, run `{command}`")
    return session.cwd


def _require_folder(env: Environment, folder: str | None) -> None:
    if folder is not None and not os.path.isdir(folder):
        raise ActError(f"{_named(env, folder)} is not a folder; name one that exists")


def _named(env: Environment, folder: str) -> str:
    """Return a folder's path for a message, which the panel or a toast may show under privacy."""
    is_private = env.now < ledger.STORE.read(Survey(env)).private_until
    return "the path" if is_private else env.shorten(folder)


def _start(
    env: Environment, status: Status, words: list[str], folder: str | None, prefix: Sequence[str] = ()
) -> None:
    _require_hermes(status)
    terminals.open_on(env, [*prefix, "hermes", *words], app_id=terminals.HERMES, folder=folder)


def _page(env: Environment, status: Status, command: list[str]) -> None:
    _require_hermes(status)
    terminals.open_on(env, terminals.paged(env, command))


def _require_hermes(status: Status) -> None:
    if not status.installed:  # Omarchy's stub would start a long install
        raise ActError(
            "there is no Hermes on this machine; install it from Omarchy's menu, under Install > AI"
        )


def unreported_holder(env: Environment, harness: Harness, session: Session) -> int | None:
    """Return the pid of a Hermes that has the session open, although the status does not know of it."""
    holders = {ancestor.pid for row in harness.sessions if row.pid for ancestor in process.ancestry(row.pid)}
    for client in clients.running(env, profiles.root(env)):
        if client.pid in holders or (client.profile or harness.profile) != session.profile:
            continue
        if shown := clients.tui_session(client):
            holds = shown == session.id
        elif noted := clients.noted_session(client, profiles.folder(env, session.profile)):
            holds = noted == session.id or _has_moved_on_to(harness, noted, session)
        else:
            named = client.resumes in (session.id, session.title)
            continued = (
                client.resumes == ""
                and _latest_before(harness, session.profile, client.started_at) == session
            )
            holds = (named or continued) and client.started_at > (values.epoch(session.ended_at) or 0)
        if holds:
            return client.pid
    return None


def _has_moved_on_to(harness: Harness, noted: str, session: Session) -> bool:
    """Return whether a terminal may have left its noted session for this one.

    `/resume` and `/branch` end the one and leave the other unended, and Hermes does not note that.
    """
    has_left = any(row.id == noted and row.ended_at for row in harness.sessions)
    is_unclaimed = session.activity == "unknown" and session.turn is None
    return has_left and is_unclaimed and session.source in TERMINALS


def _latest_before(harness: Harness, profile: str, moment: float) -> Session | None:
    """Return the session that `hermes -c` would have continued at that moment."""
    for row in harness.sessions:
        was_before = (values.epoch(row.last_active_at) or 0) <= moment + process.CLOCK_SLACK
        if row.profile == profile and row.source in TERMINALS and was_before:
            return row
    return None
