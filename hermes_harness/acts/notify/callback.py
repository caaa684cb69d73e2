"""Plays the sound and tells the `notice` hook, in a process of its own, so that neither delays a toast."""

import json
from contextlib import suppress

from ... import presence as screen
from ... import safe_io
from ...base.environment import Environment
from ...base.errors import SourceError
from ...probes import hooks
from ...rules.alerts.decision import Event

ACTION = "call-back"  # of `hermes-harness`, for this alone
HOOKS_AT_ONCE = 8


def start(env: Environment, program: list[str], events: list[Event], *, sound: bool) -> None:
    """Start the process, if there is anything for it to do. `program` runs `hermes-harness`."""
    told = [fields_of(event) for event in events] if events and hooks.exists(env, "notice") else []
    if sound or told:
        with suppress(SourceError, OSError):
            safe_io.launch(
                env, [*program, ACTION], data=json.dumps({"sound": sound, "events": told}).encode()
            )


def carry_out(env: Environment, request: str) -> None:
    """Do what `start` has asked for."""
    from concurrent.futures import ThreadPoolExecutor

    from ...hooks import play, run

    asked = json.loads(request)
    with ThreadPoolExecutor(HOOKS_AT_ONCE) as pool:
        if asked["sound"]:
            pool.submit(play, env)
        is_away = screen.is_away(env) if asked["events"] else None
        for fields in asked["events"]:
            pool.submit(run, env, "notice", fields | {"away": is_away})


def fields_of(event: Event) -> dict[str, object]:
    """Return what the hook gets, but for `away`."""
    return {
        "event": event.name,
        "id": event.id,
        "kind": event.about.kind,
        "cause": event.about.cause,
        "title": event.about.title,
        "detail": event.detail,
        "deadline": event.deadline,
        "host": event.about.host,
    }
