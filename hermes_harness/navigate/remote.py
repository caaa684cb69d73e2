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


def holding(harness: Harness, session_id: str) -> Host | None:
    """Return the host that has a session which this machine has not."""
    if any(row.id == session_id for row in harness.sessions):
        return None
    return next((host for host in harness.hosts if _session(host, session_id, None)), None)


def named(harness: Harness, name: str) -> Host:
    host = harness.host(name)
    if host is None:
        raise ActError(f"no host is named {name!r}; `hermes-status --format text` shows them")
    return host


def to_session(env: Environment, host: Host, session_id: str, profile: str | None) -> str:
    """Go to a host's session. Return what to tell the user, or "" if the hook has taken them there."""
    owners = [row.profile for row in host.sessions if row.id == session_id]
    if host.usage.month:  # one of the costliest may be too old for the list
        owners += [row.profile for row in host.usage.month.top if row.session_id == session_id]
    owner = next((each for each in owners if profile in (None, each)), None)
    if owner is None:
        raise ActError(f"{host.name} lists no session with the id {session_id!r}; look for it there")
    return "" if _by_hook(env, host, owner, session_id) else _directions(env, host, owner, session_id)


def to_target(env: Environment, host: Host, target: Item | News) -> str:
    """The same for an item or news."""
    if _by_hook(env, host, target.profile, target.session_id):
        return ""
    if session := _session(host, target.session_id, target.profile):
        return _directions(env, host, session.profile, session.id)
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


def _session(host: Host, session_id: str | None, profile: str | None) -> Session | None:
    return next(
        (row for row in host.sessions if row.id == session_id and profile in (None, row.profile)), None
    )


def _directions(env: Environment, host: Host, profile: str, session_id: str) -> str:
    """Return where a session is and how to resume it, and copy that command."""
    session = _session(host, session_id, profile)
    where = f"This session is on {host.name}."
    purpose = "to resume it there" if session and host.fresh else "to resume it there if it is closed"
    if session and session.is_held():
        surface = "a terminal" if session.surface in (None, *TERMINALS) else str(session.surface).capitalize()
        where = f"This session is open on {host.name}, in {surface}. Continue it there."
        purpose = "for when it is closed"
    if not (re.fullmatch(_PLAIN, session_id) and re.fullmatch(_PLAIN, profile)):
        return where

    interface = ["--tui"] if session and session.source == "tui" else []
    command = " ".join(["hermes", "-p", profile, *interface, "--resume", session_id])
    copier = env.program("wl-copy")
    if copier:
        safe_io.launch(env, [copier, "--", command])  # it stays, to serve the clipboard
    return f"{where} {'Copied' if copier else 'Run this'}, {purpose}: {command}"
