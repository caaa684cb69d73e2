"""Reads the files that a home's gateways have written, and checks whether their process is running.

Hermes's own check takes the gateway's lock and deletes stale files. This one only looks at /proc.
"""

import os
import re
from contextlib import suppress
from typing import Any, NamedTuple

from .. import cache, safe_io
from ..base import redaction, values
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.fields import Label
from ..base.survey import Source, Survey, how_many
from . import process

LIMIT = 256 * safe_io.KIB
LOG_TAIL = 32 * safe_io.KIB
RETRIES_TAIL = 128 * safe_io.KIB
ENDED = ("stopped", "startup_failed")
_BETWEEN_TRIES = ("retrying", "disconnected")  # Hermes disconnects a platform after a failed try


class Platform(NamedTuple):
    name: Label  # a multiplexer names another profile's "<profile>:<platform>"
    state: Label
    error: str | None
    needs_attention: bool
    tries: int = 0  # to connect, which have failed in a row


class PidFile(NamedTuple):
    pid: int
    start_ticks: int | None
    written_at: float


class StateFile(NamedTuple):
    pid: int | None
    start_ticks: int | None
    phase: str
    exit_reason: str | None
    updated_at: float
    served: list[str]
    platforms: list[tuple[Platform, float | None]]  # each with the time of its last update
    commit: str | None = None  # of the code that it runs
    restart_requested: bool = False
    stop_requested: bool = False
    store_fails: bool = False  # it cannot open state.db


class Heartbeat(NamedTuple):
    pid: int | None
    at: float
    awake: float | None  # the monotonic clock, which neither a suspend nor a step moves


class Run:
    """One run of the gateway, as the exit log records it.

    Hermes's own commands delete the other signs that a gateway was killed, but not this log.
    """

    def __init__(self, pid: int | None, started_at: float) -> None:
        self.pid = pid
        self.started_at = started_at
        self.orderly = False


class Live(NamedTuple):
    pid: int  # in our PID namespace
    own_pid: int | None  # in its own PID namespace, as its files record it
    started_at: float


class Traces(NamedTuple):
    live: Live | None = None
    pid_file: PidFile | None = None
    state: StateFile | None = None
    heartbeat: Heartbeat | None = None
    runs: tuple[Run, ...] = ()
    unreadable: bool = False  # the file that would tell whether a gateway runs cannot be read
    is_partial: bool = False  # any of the files cannot be read
    out_of_sight: bool = False  # it may run where this process cannot see it
    shut_down_cleanly: bool = False


_REMEDY = "The gateway writes this file again when it starts; see `hermes gateway status`."
PID_FILE = Source[PidFile]("gateway", remedy=_REMEDY, describe=lambda file: f"pid {file.pid}")
STATE_FILE = Source[StateFile](
    "gateway", remedy=_REMEDY, describe=lambda file: f"pid {file.pid}, {file.phase}"
)
HEARTBEAT = Source[Heartbeat](
    "gateway", remedy=_REMEDY, describe=lambda beat: f"last at {values.iso(beat.at)}"
)
EXIT_LOG = Source[list[Run]]("gateway", remedy="Delete the file.", describe=how_many)
RETRIES = Source[dict[str, int]]("gateway", remedy="Delete the file.", describe=how_many)


def gather(survey: Survey, home: str) -> Traces:
    env = survey.env
    pid_file = survey.read(PID_FILE, read_pid_file, f"{home}/gateway.pid")
    state = survey.read(STATE_FILE, read_state_file, f"{home}/gateway_state.json")
    beat = survey.read(HEARTBEAT, read_heartbeat, f"{home}/state/gateway.heartbeat")
    exit_log = survey.read(EXIT_LOG, read_runs, f"{home}/logs/gateway-exit-diag.log")
    heartbeat, runs = beat.value, exit_log.value or []
    # The files that name a process which has not said that it ended.
    claims: list[PidFile | StateFile] = [pid_file.value] if pid_file.value else []
    if state.value and state.value.phase not in ENDED:
        claims.append(state.value)
    exited = bool(runs) and runs[-1].orderly and not pid_file.value
    live = _find_by_pid(env, claims)
    out_of_sight = False
    if claims and not live and not exited:
        live = _find_by_lock(env, home, claims[0])
        out_of_sight = not live and _may_be_out_of_sight(env, claims[0], heartbeat)
    return Traces(
        live=live,
        pid_file=pid_file.value,
        state=_with_tries(survey, home, state.value) if live and state.value else state.value,
        heartbeat=heartbeat,
        runs=tuple(runs),
        unreadable=bool(pid_file.problem or (state.problem and not pid_file.value)),
        is_partial=bool(pid_file.problem or state.problem or beat.problem or exit_log.problem),
        out_of_sight=out_of_sight,
        # The gateway deletes this file when it next starts.
        shut_down_cleanly=(safe_io.modified_at(f"{home}/.clean_shutdown") or 0) >= env.booted_at,
    )


def fingerprint(env: Environment, home: str) -> list[object]:
    """Return a value that changes when the home's gateway starts, ends or changes its state."""
    is_alive = False
    with suppress(SourceError):
        pid_file = read_pid_file(env, f"{home}/gateway.pid")
        is_alive = bool(pid_file and process.find(pid_file.pid))
    return [
        is_alive,
        *(safe_io.fingerprint(f"{home}/{name}") for name in ("gateway.pid", "gateway_state.json")),
    ]


def read_pid_file(_env: Environment, path: str) -> PidFile | None:
    document = safe_io.read_json(path, LIMIT, dict, int)
    if document is None:
        return None
    fields = document if isinstance(document, dict) else {"pid": document}
    if not (pid := values.count(fields.get("pid"))):
        raise SourceError(f"{path} has the wrong type or value in pid")
    return PidFile(
        pid=pid, start_ticks=values.count(fields.get("start_time")), written_at=safe_io.modified_at(path) or 0
    )


def read_fields(path: str) -> dict[str, Any] | None:
    fields: dict[str, Any] | None = safe_io.read_json(path, LIMIT, dict)
    return fields


def read_state_file(_env: Environment, path: str) -> StateFile | None:
    fields = read_fields(path)
    if fields is None:
        return None
    state = StateFile(
        pid=values.count(fields.get("pid")),
        start_ticks=values.count(fields.get("start_time")),
        phase=values.text(fields.get("gateway_state")),
        exit_reason=redaction.error_text(fields.get("exit_reason")),
        updated_at=values.epoch(fields.get("updated_at")) or safe_io.modified_at(path) or 0,
        commit=values.text(fields.get("code_sha")) or None,
        restart_requested=fields.get("restart_requested") is True,
        stop_requested=fields.get("desired_state") == "stopped",
        store_fails=values.mapping(fields.get("session_store")).get("status") in ("unavailable", "retrying"),
        served=[values.text(name) for name in values.listing(fields.get("served_profiles"))],
        platforms=[
            (_platform(name, entry), values.epoch(entry.get("updated_at")))
            for name, entry in values.mapping(fields.get("platforms")).items()
            if isinstance(entry, dict)
        ],
    )
    kinds = {"pid": int, "gateway_state": str, "platforms": dict, "served_profiles": list}
    if invalid := [name for name, kind in kinds.items() if not isinstance(fields.get(name), kind | None)]:
        raise SourceError(f"{path} has the wrong type in {', '.join(invalid)}", salvaged=state)
    return state


def read_heartbeat(_env: Environment, path: str) -> Heartbeat | None:
    fields = safe_io.read_json(path, LIMIT, dict)
    if fields is None:
        return None
    if (at := values.epoch(fields.get("updated_at"))) is None:
        raise SourceError(f"{path} has the wrong type in updated_at")
    awake = fields.get("monotonic")
    return Heartbeat(
        pid=values.count(fields.get("pid")),
        at=at,
        awake=awake if isinstance(awake, int | float) else None,
    )


def read_runs(env: Environment, path: str) -> list[Run] | None:
    return cache.remembered(env, path, safe_io.fingerprint(path), lambda: _read_runs(path))


def _read_runs(path: str) -> list[Run] | None:
    """Return the latest runs in the exit log, skipping any line that is cut or damaged.

    The log only grows, so only its end is read.
    """
    tail = safe_io.read_tail(path, LOG_TAIL)
    if tail is None:
        return None
    runs: list[Run] = []
    without_exit: dict[int | None, Run] = {}
    for line in tail.splitlines():
        entry = values.mapping(values.parsed(line))
        pid, tag = values.count(entry.get("pid")), entry.get("tag")
        if tag == "gateway.start":
            without_exit[pid] = Run(pid, values.epoch(entry.get("ts")) or 0)
            runs.append(without_exit[pid])
        elif tag != "gateway.previous_unclean_exit" and pid in without_exit:
            without_exit.pop(pid).orderly = tag != "asyncio.run.exception"
    return runs


def read_retries(_env: Environment, path: str) -> dict[str, int] | None:
    """Return how often each platform has failed to reconnect, since it last connected or the gateway started.

    Only the names and counts leave this function, since the log quotes messages.
    """
    tail = safe_io.read_tail(path, RETRIES_TAIL)
    if tail is None:
        return None
    log = tail.decode(errors="replace").rpartition(": Starting Hermes Gateway")[2]
    retries: dict[str, int] = {}
    for failed, connected in re.findall(
        r": (?:Reconnect (\w+) (?:failed|error)|✓ (\w+) (?:re)?connected)", log
    ):
        if failed:
            retries[failed] = retries.get(failed, 0) + 1
        else:
            retries.pop(connected, None)
    return retries


def _with_tries(survey: Survey, home: str, state: StateFile) -> StateFile:
    """Return the state with each platform's failed tries, which only the gateway's log counts."""
    if not any(platform.state in _BETWEEN_TRIES for platform, _ in state.platforms):
        return state
    retries = survey.read(RETRIES, read_retries, f"{home}/logs/gateway.log").value or {}

    def counted(platform: Platform) -> Platform:
        if platform.state in _BETWEEN_TRIES and platform.name in retries:
            return platform._replace(tries=1 + retries[platform.name])
        return platform

    return state._replace(platforms=[(counted(platform), at) for platform, at in state.platforms])


def _platform(name: str, entry: dict[str, Any]) -> Platform:
    state = values.text(entry.get("state")) or "unknown"
    recorded = entry.get("error_message") or entry.get("error_code")
    error = None if state == "connected" else redaction.error_text(recorded)
    gave_up = state == "fatal" or (state == "paused" and error is not None)
    needs_attention = gave_up or entry.get("needs_attention") is True
    return Platform(values.text(name), state, error, needs_attention, tries=int(state == "retrying"))


def _find_by_pid(env: Environment, claims: list[PidFile | StateFile]) -> Live | None:
    for claim in claims:
        if claim.start_ticks is None:
            found = process.find(claim.pid)
        else:
            found = process.started(env, claim.pid, claim.start_ticks)
        if found and _is_gateway(found, identified=claim.start_ticks is not None):
            return Live(pid=found.pid, own_pid=claim.pid, started_at=found.started_at(env))
    return None


def _find_by_lock(env: Environment, home: str, claim: PidFile | StateFile) -> Live | None:
    """Return the gateway that holds the home's lock file.

    This also finds one in a container that has its own boot time, where start times do not match ours.
    """
    for holder in process.lock_holders(f"{home}/gateway.lock"):
        if _is_gateway(holder, identified=True):
            return Live(pid=holder.pid, own_pid=claim.pid, started_at=holder.started_at(env))
    return None


def _is_gateway(found: process.Process, *, identified: bool) -> bool:
    """Return whether the process's command line is a gateway's.

    `identified` says that its start time or its lock already ties the process to the gateway's files.
    """
    words = found.arguments()
    if words == ["hermes"]:  # Hermes retitles itself where setproctitle is installed
        return identified
    if any(word.endswith("gateway/run.py") or os.path.basename(word) == "hermes-gateway" for word in words):
        return True
    before, named, after = f"{' '.join(words)} ".rpartition(" gateway ")
    # Without a service, `gateway restart` stays on as the gateway.
    runs = not after or after.startswith(("run ", "restart ", "-"))
    return "hermes" in before and bool(named) and runs


def _may_be_out_of_sight(env: Environment, claim: PidFile | StateFile, heartbeat: Heartbeat | None) -> bool:
    """Return whether the gateway may be running where this process cannot see it."""
    # A home may be shared from a virtual machine or another computer, whose monotonic clock is not ours.
    if heartbeat and heartbeat.awake is not None and heartbeat.pid == claim.pid:
        clock_difference = (env.awake - heartbeat.awake) - (env.now - heartbeat.at)
        if abs(clock_difference) > 60:
            return True
    return bool(claim.pid and claim.start_ticks and process.may_be_out_of_sight(claim.pid, claim.start_ticks))
