"""Leads to a session or an item of a host: by the user's `go-host` hook, or by saying where it is."""

import re

from .. import hooks, safe_io
from ..alerts import ledger
from ..base.environment import Environment
from ..base.errors import ActError
from ..base.vocabulary import DEFAULT, TERMINALS
from ..rules.sessions import Session
from ..rules.status_object import Harness, Host, Item, News

# What is copied gets pasted into a shell, so it holds only words that mean nothing to one.
_PLAIN = r"[A-Za-z0-9][A-Za-z0-9._:-]*"


def host_of_session(harness: Harness, name: str | None, session_id: str) -> Host | None:
    """Return the host with that name or, with no name, the one that alone has the session."""
    return named(harness, name) if name else _holding(harness, session_id)


def named(harness: Harness, name: str) -> Host:
    host = harness.host(name)
    if host is None:
        raise ActError(f"no host is named {name!r}; `hermes-status --format text` shows them")
    return host


def to_session(env: Environment, host: Host, session_id: str, profile: str | None) -> str:
    """Go to a host's session. Return what to tell the user, or "" if the hook has taken them there."""
    session = _session(host, session_id, profile) or _among_costliest(host, session_id, profile)
    if session is None:
        raise ActError(f"{host.name} lists no session with the id {session_id!r}; look for it there")
    return "" if _by_hook(env, host, session.profile, session.id) else _of_session(env, host, session)


def to_target(env: Environment, host: Host, target: Item | News) -> str:
    """The same for an item or news."""
    if _by_hook(env, host, target.profile, target.session_id):
        return ""
    if session := _session(host, target.session_id, target.profile):
        return _of_session(env, host, session)
    return f"This is on {host.name}: {target.title}. Look into it there."


def to_job(env: Environment, host: Host, job_id: str, profile: str | None) -> str:
    """The same for a job's output."""
    if _by_hook(env, host, profile or DEFAULT, None):
        return ""
    return f"This job is on {host.name}. Its outputs are there, in cron/output/{job_id} of its Hermes home."


def _by_hook(env: Environment, host: Host, profile: str, session_id: str | None) -> bool:
    """Run the `go-host` hook, and return whether there is one. Raises ActError if it fails."""
    if not host.has_hook:
        return False
    failure = hooks.run(env, "go-host", {"host": host.name, "profile": profile, "sessionId": session_id})
    ledger.note_outcome(env, "go-host", failure)
    if failure:
        raise ActError(f"{env.shorten(hooks.path(env, 'go-host'))} {failure}")
    return True


def _holding(harness: Harness, session_id: str | None) -> Host | None:
    """Return the host that has a session which this machine has not."""
    if any(row.id == session_id for row in harness.sessions):
        return None
    return next((host for host in harness.hosts if _session(host, session_id, None)), None)


def _session(host: Host, session_id: str | None, profile: str | None) -> Session | None:
    return next(
        (row for row in host.sessions if row.id == session_id and profile in (None, row.profile)), None
    )


def _among_costliest(host: Host, session_id: str, profile: str | None) -> Session | None:
    """Return a session that is too old for the host's list, with the little that its usage tells."""
    for row in host.usage.month.top if host.usage.month else []:
        if row.session_id == session_id and profile in (None, row.profile):
            return Session(
                id=session_id,
                profile=row.profile,
                title=row.title,
                source=None,
                model=None,
                last_active_at=None,
                ended_at=None,
                tokens=None,
                activity="unknown",
                pid=None,
                surface=None,
                turn=None,
            )
    return None


def _of_session(env: Environment, host: Host, session: Session) -> str:
    where = f"This session is on {host.name}."
    if session.is_held():
        surface = "a terminal" if session.surface in (None, *TERMINALS) else str(session.surface).capitalize()
        where = f"This session is open on {host.name}, in {surface}. Continue it there."
    if not (re.fullmatch(_PLAIN, session.id) and re.fullmatch(_PLAIN, session.profile)):
        return where

    interface = ["--tui"] if session.source == "tui" else []
    command = " ".join(["hermes", "-p", session.profile, *interface, "--resume", session.id])
    copier = env.program("wl-copy")
    if copier:
        safe_io.launch(env, [copier, "--", command])  # it stays, to serve the clipboard
    return f"{where} {'Copied' if copier else 'Run this'}, {_purpose(host, session)}: {command}"


def _purpose(host: Host, session: Session) -> str:
    if session.is_held():
        return "for when it is closed"
    is_known = host.fresh and session in host.sessions
    return "to resume it there" if is_known else "to resume it there if it is closed"
