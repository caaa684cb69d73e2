"""Reads a gateway's pid and state files. Gives what they say, and whether their process really runs.

Hermes's own check takes the gateway's lock and deletes stale files. This one only looks at /proc.
"""

import os
from typing import Any, NamedTuple

from .. import safe_io
from ..base import values
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.survey import Source, Survey
from . import process

LIMIT = 256 * safe_io.KIB
MAX_PLATFORMS = 32


class Platform(NamedTuple):
    name: str
    state: str
    error: str | None
    needs_attention: bool


class PidFile(NamedTuple):
    pid: int
    alive: bool
    written_at: float


class StateFile(NamedTuple):
    pid: int | None
    alive: bool
    phase: str
    exit_reason: str | None
    updated_at: float
    served: list[str]
    platforms: list[Platform]  # a multiplexer names another profile's "<profile>:<platform>"


class Traces(NamedTuple):
    """What the gateways of one home have left there."""

    pid_file: PidFile | None = None
    state: StateFile | None = None
    unreadable: bool = False  # the file that would tell whether one runs
    shut_down_cleanly: bool = False


def _describe(file: PidFile | StateFile) -> str:
    return f"pid {file.pid} {'is' if file.alive else 'is not'} a running gateway"


_REMEDY = "The gateway writes this file again when it starts; see `hermes gateway status`."
PID_FILE = Source[PidFile]("gateway", remedy=_REMEDY, describe=_describe)
STATE_FILE = Source[StateFile]("gateway", remedy=_REMEDY, describe=_describe)


def gather(survey: Survey, home: str) -> Traces:
    pid_file = survey.read(PID_FILE, read_pid_file, f"{home}/gateway.pid")
    state = survey.read(STATE_FILE, read_state_file, f"{home}/gateway_state.json")
    return Traces(
        pid_file=pid_file.value,
        state=state.value,
        unreadable=bool(pid_file.problem or (state.problem and not pid_file.value)),
        shut_down_cleanly=_shut_down_cleanly(survey.env, home),
    )


def read_pid_file(_env: Environment, path: str) -> PidFile | None:
    document = safe_io.read_json(path, LIMIT, dict, int)
    if document is None:
        return None
    fields = document if isinstance(document, dict) else {"pid": document}
    if not (pid := values.count(fields.get("pid"))):
        raise SourceError(f"{path} has the wrong type or value in pid")
    return PidFile(pid, _gateway_process(fields) is not None, safe_io.modified_at(path) or 0)


def read_state_file(env: Environment, path: str) -> StateFile | None:
    fields = safe_io.read_json(path, LIMIT, dict)
    if fields is None:
        return None
    phase = values.text(fields.get("gateway_state"))
    running = None if phase in ("stopped", "startup_failed") else _gateway_process(fields)
    served = fields.get("served_profiles")
    state = StateFile(
        pid=values.count(fields.get("pid")),
        alive=running is not None,
        phase=phase,
        exit_reason=values.error_text(fields.get("exit_reason")),
        updated_at=values.epoch(fields.get("updated_at")) or safe_io.modified_at(path) or 0,
        served=[values.text(name) for name in served] if isinstance(served, list) else [],
        platforms=_platforms(values.mapping(fields.get("platforms")), running.started_at(env))
        if running
        else [],
    )
    kinds = {"pid": int, "gateway_state": str, "platforms": dict, "served_profiles": list}
    if invalid := [name for name, kind in kinds.items() if not isinstance(fields.get(name), kind | None)]:
        raise SourceError(f"{path} has the wrong type in {', '.join(invalid)}", salvaged=state)
    return state


def _shut_down_cleanly(env: Environment, home: str) -> bool:
    """Whether the last gateway of this boot ended in good order. The next start removes the mark."""
    return (safe_io.modified_at(f"{home}/.clean_shutdown") or 0) >= env.booted_at


def _gateway_process(fields: dict[str, Any]) -> process.Process | None:
    found = process.find(fields.get("pid"))
    if found is None or fields.get("start_time") not in (None, found.start_ticks):
        return None
    words = found.arguments()
    if words == ["hermes"]:  # Hermes retitles itself where setproctitle is installed
        return found if fields.get("start_time") else None
    if any(word.endswith("gateway/run.py") or os.path.basename(word) == "hermes-gateway" for word in words):
        return found
    before, is_gateway, after = f"{' '.join(words)} ".rpartition(" gateway ")
    # Without a service, `gateway restart` stays on as the gateway.
    runs = not after or after.startswith(("run ", "restart ", "-"))
    return found if "hermes" in before and is_gateway and runs else None


def _platforms(entries: dict[str, Any], started_at: float) -> list[Platform]:
    platforms = []
    for name, entry in entries.items():
        # A platform since removed from the config keeps the last state that an earlier gateway gave it.
        updated_at = values.epoch(values.mapping(entry).get("updated_at")) or started_at
        if not isinstance(entry, dict) or updated_at < started_at - process.CLOCK_SLACK:
            continue
        state = values.text(entry.get("state")) or "unknown"
        error = values.error_text(entry.get("error_message") or entry.get("error_code"))
        error = None if state == "connected" else error
        gave_up = state == "fatal" or (state == "paused" and error is not None)
        needs_attention = gave_up or entry.get("needs_attention") is True
        platforms.append(
            Platform(name=values.text(name), state=state, error=error, needs_attention=needs_attention)
        )
    return sorted(platforms, key=lambda platform: not platform.needs_attention)[:MAX_PLATFORMS]
