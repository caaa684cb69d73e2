"""Says where a session or an item of another machine is. Nothing is run for it, there or here."""

import re

from ... import safe_io
from ...base.environment import Environment
from ...base.errors import ActError
from ...base.vocabulary import TERMINALS
from ...rules.alerts.items import Item
from ...rules.sessions import Session
from ...rules.status_object import Harness, Host

# What is copied gets pasted into a shell, so it holds only words that mean nothing to one.
_PLAIN = r"[A-Za-z0-9][A-Za-z0-9._:-]*"


def whereabouts(
    env: Environment, harness: Harness, name: str | None, profile: str | None, target: Item | str | None
) -> str | None:
    """Return words on where an item, or the session with that id, is. None if it is on this machine."""
    if isinstance(target, Item):
        host = harness.host(target.host)
        return _of_item(env, host, target) if host else None
    host = harness.host(name) if name else _holding(harness, target)
    if name is None and host is None:
        return None
    if host is None:
        raise ActError(f"no host is named {name!r}; `hermes-status --format text` shows them")
    if target is None:
        return f"Nothing on {host.name} is known to need you."
    if session := _session(host, target, profile):
        return _of_session(env, host, session)
    raise ActError(f"{host.name} lists no session with the id {target!r}; look for it there")


def _holding(harness: Harness, session_id: str | None) -> Host | None:
    """Return the host that has a session which this machine has not."""
    if any(row.id == session_id for row in harness.sessions):
        return None
    return next((host for host in harness.hosts if _session(host, session_id, None)), None)


def _of_item(env: Environment, host: Host, item: Item) -> str:
    if session := _session(host, item.session_id, item.profile):
        return _of_session(env, host, session)
    return f"This is on {host.name}: {item.title}. Look into it there."


def _session(host: Host, session_id: str | None, profile: str | None) -> Session | None:
    return next(
        (row for row in host.sessions if row.id == session_id and profile in (None, row.profile)), None
    )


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
    return "to resume it there" if host.fresh else "to resume it there if it is closed"
