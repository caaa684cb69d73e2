"""Asks `systemctl --user` about every profile's gateway unit, in two calls at most."""

import os
from typing import NamedTuple

from .. import safe_io
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.survey import Reading, Source, Survey
from ..base.vocabulary import DEFAULT, UnitState

SECONDS = 2
LIMIT = 16 * safe_io.KIB

# The answers for which systemctl(1) exits 0.
_ACTIVE = {"active", "reloading", "refreshing"}
_ENABLED = {"enabled", "enabled-runtime", "alias", "static", "indirect", "generated", "transient"}
_NOT_ACTIVE = {"inactive", "failed", "activating", "deactivating", "maintenance", "unknown"}


class Unit(NamedTuple):
    state: UnitState = "unknown"
    failed: bool = False


SOURCE = Source[dict[str, Unit]](
    "systemctl",
    remedy="Check that `systemctl --user status` works in this session.",
    describe=lambda units: ", ".join(f"{profile} {unit.state}" for profile, unit in units.items()),
)


def gather(survey: Survey, homes: dict[str, str], *, installed: bool) -> Reading[dict[str, Unit]]:
    if not installed:
        return survey.skip(SOURCE, "not asked without Hermes")
    program = survey.env.program("systemctl")
    if program is None:
        return survey.skip(SOURCE, "no systemctl, so the unit's state is unknown")
    return survey.start(SOURCE, read, program, homes)


def read(env: Environment, program: str, homes: dict[str, str]) -> dict[str, Unit]:
    units = {profile: _unit_name(env, profile, homes) for profile in homes}
    status, answers = _ask(env, program, "is-active", list(units.values()))
    if len(answers) != len(units) or not set(answers) <= _ACTIVE | _NOT_ACTIVE:
        cause = "gave an answer of an unknown form" if answers or not status else "cannot reach the user bus"
        raise SourceError(f"`systemctl --user is-active` {cause}")
    found = {
        profile: Unit("active" if answer in _ACTIVE else "unknown", failed=answer == "failed")
        for profile, answer in zip(units, answers, strict=True)
    }
    if idle := [profile for profile, unit in found.items() if unit.state != "active"]:
        try:
            _, answers = _ask(env, program, "is-enabled", [units[profile] for profile in idle])
        except SourceError as error:
            raise SourceError(str(error), salvaged=found) from None
        # Before systemd 253, the answers stop at the first unit that does not exist.
        for profile, answer in zip(idle, [*answers, "not-found"], strict=False):
            found[profile] = found[profile]._replace(
                state="stopped" if answer in _ENABLED else "not-installed"
            )
    return found


def _ask(env: Environment, program: str, verb: str, units: list[str]) -> tuple[int, list[str]]:
    status, output = safe_io.run(env, [program, "--user", verb, *units], SECONDS, LIMIT)
    return status, output.decode("utf-8-sig", "replace").split()


def _unit_name(env: Environment, profile: str, homes: dict[str, str]) -> str:
    if homes[DEFAULT] != f"{env.home}/.hermes":
        # From 0.22, Hermes names the units of a custom root after a hash of the home.
        folder = f"{env.xdg('XDG_CONFIG_HOME', '.config')}/systemd/user"
        if os.path.isdir(folder):
            import hashlib

            digest = hashlib.sha256(os.fsencode(os.path.realpath(homes[profile]))).hexdigest()
            if os.path.exists(f"{folder}/hermes-gateway-{digest[:8]}.service"):
                return f"hermes-gateway-{digest[:8]}.service"
    return "hermes-gateway.service" if profile == DEFAULT else f"hermes-gateway-{profile}.service"
