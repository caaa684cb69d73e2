"""Tells the user which Hermes to restart so that it loads the companion, and where that runs."""

import shlex
from collections.abc import Iterator

from ..base import values
from ..base.environment import Environment
from ..base.survey import Survey
from ..base.vocabulary import TERMINALS
from ..navigate import clients, go
from ..navigate.locations import Location
from ..probes import process, profiles
from ..rules.sessions import Session
from ..rules.status_object import Harness
from ..status import Options, assemble, gather, judge


def advice(env: Environment) -> Iterator[str]:
    """Yield a line for each process that lacks the companion, or has an older one."""
    facts = gather(Survey(env), Options(skip_nodes=True, sums=False))
    verdicts = judge(env, facts, None)
    harness = assemble(env, facts, verdicts).harness
    for each in verdicts.processes:
        if each.needs_restart() and each.is_gateway:
            yield f"Restart the gateway (pid {each.pid}), to load the companion: hermes gateway restart"
        elif each.needs_restart() and each.pid:
            yield _for_chat(env, harness, each.pid)


def _for_chat(env: Environment, harness: Harness, pid: int) -> str:
    place = Location(env, pid).describe()
    session = _known_session(env, harness, pid) or _only_possible_session(env, harness, pid)
    if session is None:
        return f"Restart the Hermes that runs {place}, to load the companion: /exit, then start it again"
    resume = shlex.join(["hermes", "-p", session.profile, "--resume", session.id])
    return f'Restart "{session.title}", which runs {place}, to load the companion: /exit, then {resume}'


def _known_session(env: Environment, harness: Harness, pid: int) -> Session | None:
    """Return the session that the process holds, or the TUI whose backend it is."""
    pids = [each.pid for each in process.ancestry(pid)]
    held = (row for row in harness.sessions if (row.pid or go.unreported_holder(env, harness, row)) in pids)
    return next(held, None)


def _only_possible_session(env: Environment, harness: Harness, pid: int) -> Session | None:
    """Return the session last used since the process started, if no other chat of its profile can hold it.

    Hermes 0.19 records no process for a new session.
    """
    holders = {row.pid for row in harness.sessions}
    chats = [each for each in clients.running(env, profiles.root(env)) if each.pid not in holders]
    own = next((each for each in chats if each.pid == pid), None)
    if own is None or any(each.profile == own.profile for each in chats if each is not own):
        return None
    for row in harness.sessions:
        is_unclaimed = row.profile == own.profile and row.source in TERMINALS and row.activity == "unknown"
        if is_unclaimed and (values.epoch(row.last_active_at) or 0) > own.started_at:
            return row
    return None
