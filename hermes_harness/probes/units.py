"""Asks `systemctl --user` for the state of every profile's gateway unit.

That takes two calls for all units together, and a third for those whose state needs explaining. A process
that lives makes the two once a minute, and when a gateway's files or process have changed.
"""

import os
from typing import NamedTuple

from .. import cache, safe_io
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.survey import Reading, Source, Survey
from ..base.vocabulary import DEFAULT, UnitState
from . import gateway

SECONDS = 2
MAX_AGE_SECONDS = 60
LIMIT = 64 * safe_io.KIB

# The answers for which systemctl(1) exits 0.
_ACTIVE = {"active", "reloading", "refreshing"}
_ENABLED = {"enabled", "enabled-runtime", "alias", "static", "indirect", "generated", "transient"}
_NOT_ACTIVE = {"inactive", "failed", "activating", "deactivating", "maintenance", "unknown"}
_PROPERTIES = "Result,NRestarts,Restart,ExecMainStatus,ExecMainStartTimestampMonotonic"
_REFUSED_CONFIG = "78"  # the one exit status after which Hermes's unit is not restarted


class Attempts(NamedTuple):
    restarts: int  # since it was last started by hand
    age: float  # seconds since the latest start, not counting time in suspend
    stopped_by_hand: bool  # what `failed` means for a unit that always restarts and has not given up


class Unit(NamedTuple):
    state: UnitState = "unknown"
    answer: str = "unknown"  # of `is-active`
    name: str = ""
    attempts: Attempts | None = None
    attempts_unread: bool = False  # they were asked for in vain

    def is_known(self) -> bool:
        return self.state != "unknown" and not self.attempts_unread


SOURCE = Source[dict[str, Unit]](
    "systemctl",
    remedy="Check that `systemctl --user status` works in this session.",
    describe=lambda units: ", ".join(f"{profile} {unit.state}" for profile, unit in units.items()),
    seconds=3 * SECONDS,
)


def gather(
    survey: Survey, homes: dict[str, str], stalled: set[str], *, installed: bool
) -> Reading[dict[str, Unit]]:
    if not installed:
        return survey.skip(SOURCE, "not asked without Hermes")
    program = survey.env.program("systemctl")
    if program is None:
        return survey.skip(SOURCE, "no systemctl, so the unit's state is unknown")
    return survey.start(SOURCE, read, program, homes, stalled)


def gather_attempts(survey: Survey, doubted: dict[str, Unit]) -> dict[str, Unit]:
    """Return the given units with their restart history from `systemctl show`."""
    program = survey.env.program("systemctl") if doubted else None
    if not program:
        return {}
    shown = survey.read(SOURCE, read_attempts, program, doubted).value
    return shown or {profile: unit._replace(attempts_unread=True) for profile, unit in doubted.items()}


def read(env: Environment, program: str, homes: dict[str, str], stalled: set[str]) -> dict[str, Unit]:
    def ask() -> dict[str, Unit] | SourceError:  # a failure is remembered too, since it may take seconds
        try:
            return _ask(env, program, homes)
        except SourceError as error:
            return error

    unit_files = [safe_io.fingerprint(folder(env) + name) for name in ("", "/default.target.wants")]
    gateways = [gateway.fingerprint(env, home) for name, home in homes.items() if name not in stalled]
    key = (program, homes, unit_files, gateways)
    answer = cache.remembered(env, "units", key, ask, max_age=MAX_AGE_SECONDS, holds=_is_at_rest)
    if isinstance(answer, SourceError):
        raise SourceError(str(answer), salvaged=answer.salvaged)
    return answer


def _is_at_rest(answer: dict[str, Unit] | SourceError) -> bool:
    units = [] if isinstance(answer, SourceError) else answer.values()
    return not any(unit.answer.endswith("ing") for unit in units)  # as "activating"


def _ask(env: Environment, program: str, homes: dict[str, str]) -> dict[str, Unit]:
    names = {profile: unit_name(env, profile, homes) for profile in homes}
    status, output = _systemctl(env, program, "is-active", *names.values())
    answers = output.split()
    if len(answers) != len(names) or not set(answers) <= _ACTIVE | _NOT_ACTIVE:
        cause = "gave an answer of an unknown form" if answers or not status else "cannot reach the user bus"
        raise SourceError(f"`systemctl --user is-active` {cause}")
    found = {
        profile: Unit(state="active" if answer in _ACTIVE else "unknown", answer=answer, name=names[profile])
        for profile, answer in zip(names, answers, strict=True)
    }
    if not_active := [profile for profile, unit in found.items() if unit.state != "active"]:
        try:
            _, output = _systemctl(env, program, "is-enabled", *(names[profile] for profile in not_active))
        except SourceError as error:
            raise SourceError(str(error), salvaged=found) from None
        # Before systemd 253, the answers stop at the first unit that does not exist.
        for profile, answer in zip(not_active, [*output.split(), "not-found"], strict=False):
            state: UnitState = "stopped" if answer in _ENABLED else "not-installed"
            found[profile] = found[profile]._replace(state=state)
    return found


def read_attempts(env: Environment, program: str, units: dict[str, Unit]) -> dict[str, Unit]:
    _, output = _systemctl(
        env, program, "show", f"--property={_PROPERTIES}", *(unit.name for unit in units.values())
    )
    return {
        profile: unit._replace(attempts=_parse_attempts(env, paragraph))
        for (profile, unit), paragraph in zip(units.items(), output.split("\n\n"), strict=False)
    }


def _parse_attempts(env: Environment, paragraph: str) -> Attempts | None:
    properties = dict(line.split("=", 1) for line in paragraph.splitlines() if "=" in line)
    restarts = properties.get("NRestarts", "")
    started = properties.get("ExecMainStartTimestampMonotonic", "")
    if not restarts.isdecimal():
        return None
    gave_up = (
        properties.get("Result") == "start-limit-hit" or properties.get("ExecMainStatus") == _REFUSED_CONFIG
    )
    return Attempts(
        restarts=int(restarts),
        age=env.uptime - int(started) / 1e6 if started.isdecimal() else 0,
        stopped_by_hand=properties.get("Restart") == "always" and not gave_up,
    )


def _systemctl(env: Environment, program: str, *words: str) -> tuple[int, str]:
    status, output = safe_io.run(env, [program, "--user", *words], SECONDS, LIMIT)
    return status, output.decode("utf-8-sig", "replace")


def folder(env: Environment) -> str:
    return f"{env.xdg('XDG_CONFIG_HOME', '.config')}/systemd/user"


def unit_name(env: Environment, profile: str, homes: dict[str, str]) -> str:
    # From 0.22, Hermes names the units of a custom root after a hash of the home.
    if homes[DEFAULT] != f"{env.home}/.hermes" and os.path.isdir(folder(env)):
        import hashlib

        digest = hashlib.sha256(os.fsencode(os.path.realpath(homes[profile]))).hexdigest()
        if os.path.exists(f"{folder(env)}/hermes-gateway-{digest[:8]}.service"):
            return f"hermes-gateway-{digest[:8]}.service"
    return "hermes-gateway.service" if profile == DEFAULT else f"hermes-gateway-{profile}.service"
