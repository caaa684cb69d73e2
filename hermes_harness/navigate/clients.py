"""Finds the Hermes chats that run in terminals, by looking through all processes.

Before its first prompt, a chat leaves little other trace.
"""

import os
from contextlib import suppress
from typing import NamedTuple

from .. import safe_io
from ..base import values
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.vocabulary import DEFAULT
from ..probes import process
from ..probes.agents import hermes_arguments, is_one_shot, option_value, subcommand

_RESUME = ("--resume", "-r")
_CONTINUE = ("--continue", "-c")
_PROFILE = ("--profile", "-p")
_TUI_FILE = "HERMES_TUI_ACTIVE_SESSION_FILE"


class Client(NamedTuple):
    pid: int
    started_at: float
    tty: str | None
    profile: str | None  # None if no option names one and the process has not opened its log yet
    resumes: str | None  # an id or a title; "" for the latest session


def running(env: Environment, root: str) -> list[Client]:
    """Return the running chats of this Hermes root, the most recently started first."""
    clients = []
    for found in process.everyone():
        words = hermes_arguments(found.arguments())
        if words is None or subcommand(words) != "chat" or is_one_shot(words):
            continue
        homes = _open_homes(found)
        profile = _profile_in(homes, root) if homes else option_value(words, _PROFILE)
        if profile or not homes:  # else it belongs to another root
            resumes = option_value(words, _RESUME) or option_value(words, _CONTINUE)
            clients.append(
                Client(
                    pid=found.pid,
                    started_at=found.started_at(env),
                    tty=found.tty,
                    profile=profile,
                    resumes=resumes,
                )
            )
    return sorted(clients, key=lambda client: client.started_at, reverse=True)


def noted_session(client: Client, home: str) -> str | None:
    """Return the session that Hermes, from 0.22 on, has noted for the client's terminal."""
    if client.tty is None:
        return None
    path = f"{home}/terminal-sessions/tty{client.tty.replace('/', '-')}"
    with suppress(SourceError):
        note = safe_io.read_json(path, 64 * safe_io.KIB, dict) or {}
        noted_at = values.epoch(note.get("ts")) or 0
        if noted_at >= client.started_at - process.CLOCK_SLACK:  # else an earlier process left it behind
            return values.text(note.get("session_id")) or None
    return None


def tui_session(client: Client) -> str | None:
    """Return the session that the client shows, if it is a TUI. Its child names a file that holds the id."""
    for found in process.everyone():
        if client.pid in (found.pid, found.parent):
            for path in found.variables(_TUI_FILE).values():
                with suppress(SourceError):
                    note = safe_io.read_json(path, 64 * safe_io.KIB, dict) or {}
                    return values.text(note.get("session_id")) or None
    return None


def _open_homes(found: process.Process) -> set[str]:
    """Return the Hermes homes whose log the process has open.

    Hermes keeps its log open, so this works even if the process has overwritten its arguments.
    """
    return {
        path.removesuffix("/logs/agent.log")
        for path in found.open_files()
        if path.endswith("/logs/agent.log")
    }


def _profile_in(homes: set[str], root: str) -> str | None:
    with suppress(SourceError):
        for name in safe_io.list_folder(f"{root}/profiles"):
            if os.path.realpath(f"{root}/profiles/{name}") in homes:
                return name
    return DEFAULT if os.path.realpath(root) in homes else None
