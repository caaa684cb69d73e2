"""Finds the install behind the `hermes` launcher, and reads its version and whether that is the latest.

Running `hermes --version` is the last resort: it takes half a second, writes into the Hermes home and may use
the network.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from .. import cache, safe_io
from ..base import values
from ..base.environment import Environment
from ..base.errors import SourceError
from ..base.survey import Reading, Source, Survey

SOURCE = Source[str](
    "version", remedy="Run `hermes --version` in a terminal to see what it does.", describe=str
)
SECONDS = 15
LIMIT = 4 * safe_io.KIB
RETRY_SECONDS = 24 * 3600

# Omarchy's stub exists before Hermes does, and any run of it starts a long install.
_STUB_LINE = "# Written by omarchy-install-hermes-cli."
_INIT = "hermes_cli/__init__.py"
_STAMP = "install-stamp.json"
_PROGRAM = r"/bin/(?:hermes|python[\d.]*)"
_PROGRAM_PATH = rf"""(["'])(/[^"'\n]*){_PROGRAM}\1|(?<![^\s!=])(/[^\s"']*){_PROGRAM}(?!\S)"""


class Install(NamedTuple):
    launcher: str
    code: str | None  # the folder that holds hermes_cli


class Answer(NamedTuple):
    """The cached result of `hermes --version`."""

    version: str = ""
    failure: str = ""


class UpdateCheck(NamedTuple):
    checked_at: float
    behind: bool | None
    version: str  # the version that was checked; "" if not recorded
    commit: str  # the commit that was checked; "" if not recorded


UPDATE = Source[UpdateCheck](
    "update",
    remedy="Delete the file; Hermes writes it again at its next check.",
    describe=lambda check: {True: "behind", False: "up to date", None: "Hermes could not tell"}[check.behind],
)


def gather(survey: Survey, install: Install | None) -> Reading[str]:
    if install is None:
        return survey.skip(SOURCE, "no hermes; install Hermes Agent, or put it on PATH")
    return survey.start(SOURCE, read_version, install.launcher, install.code)


def locate(env: Environment, hermes_root: str) -> Install | None:
    launchers = env.programs("hermes")
    for launcher in launchers:
        if _is_mise_shim(launcher):
            # A shim runs mise's own install or, without one, the next `hermes` on PATH.
            if (code := _mise_code(env, shim=True)) or launcher == launchers[-1]:
                return Install(launcher, code)
            continue
        target = os.path.realpath(launcher)
        script = _script_text(target)
        if _STUB_LINE in script:
            code = _mise_code(env, shim=False) or _code_in(f"{hermes_root}/hermes-agent/venv")
            return Install(launcher, code) if code else None
        return Install(launcher, _first_code(_python_prefixes(env, target, script)))
    return None


def read_version(env: Environment, launcher: str, code: str | None) -> str:
    if code and (version := _version_in(code)):
        return version
    if _leads_to_stub(env, launcher):
        raise SourceError("the Hermes behind Omarchy's install stub does not state its version")
    files = [os.path.realpath(launcher)]
    files += [f"{code}/{name}" for name in (_INIT, _STAMP, ".git/HEAD", ".git/logs/HEAD") if code]
    key = [safe_io.fingerprint(path) for path in files]
    answer = cache.Entry(env, Answer, launcher, key, RETRY_SECONDS).get_or(
        lambda: _run_version_command(env, launcher)
    )
    if answer.failure:
        raise SourceError(answer.failure)
    return answer.version


def runnable(env: Environment, install: Install | None) -> str | None:
    """Return a program that runs this Hermes, and is never Omarchy's stub."""
    if install is None:
        return None
    if not _leads_to_stub(env, install.launcher):
        return install.launcher
    behind = [f"{install.code}/{prefix}/bin/hermes" for prefix in ("../../..", "venv") if install.code]
    return next((os.path.normpath(path) for path in behind if os.access(path, os.X_OK)), None)


def commit(install: Install | None) -> str | None:
    """Return the install's git commit, from its stamp file or else from the end of git's log of HEAD."""
    if install is None or install.code is None:
        return None
    with suppress(SourceError, IndexError):
        stamp = safe_io.read_json(f"{install.code}/{_STAMP}", 64 * safe_io.KIB, dict) or {}
        if stamped := values.text(stamp.get("commit")):
            return stamped
        head_log = safe_io.read_tail(f"{install.code}/.git/logs/HEAD", 4 * safe_io.KIB) or b""
        return head_log.decode(errors="replace").splitlines()[-1].split()[1]
    return None


def changed_at(install: Install | None) -> float | None:
    """Return when the code was last installed or checked out."""
    if install is None or install.code is None:
        return None
    times = [safe_io.modified_at(f"{install.code}/{name}") for name in (_INIT, ".git/logs/HEAD")]
    return max(filter(None, times), default=None)


def _leads_to_stub(env: Environment, launcher: str) -> bool:
    would_run = env.programs("hermes") if _is_mise_shim(launcher) else [launcher]
    return any(_STUB_LINE in _script_text(os.path.realpath(path)) for path in would_run)


def _is_mise_shim(launcher: str) -> bool:
    return os.path.basename(os.path.realpath(launcher)) == "mise"


def _run_version_command(env: Environment, launcher: str) -> Answer:
    try:
        status, output = safe_io.run(env, [launcher, "--version"], SECONDS, LIMIT)
    except SourceError as error:
        return Answer(failure=str(error))
    if status:
        return Answer(failure=f"`hermes --version` failed with exit status {status}")
    version = values.text(output.decode("utf-8-sig", "replace").partition("\n")[0])
    return Answer(version) if version else Answer(failure="`hermes --version` printed no version")


def _script_text(path: str) -> str:
    """Return a launcher's text, or "" for a large binary or an unreadable file."""
    with suppress(SourceError):
        return (safe_io.read_bytes(path, 64 * safe_io.KIB) or b"").decode(errors="replace")
    return ""


def _python_prefixes(env: Environment, target: str, script: str) -> Iterator[str]:
    """Yield the Python prefixes (the folders above bin/) that a launcher may run Hermes from.

    Its own prefix comes first, if it imports Hermes. Those of the programs that it names follow.
    """
    if "hermes_cli" in script:
        yield os.path.dirname(os.path.dirname(target))
    commands = re.sub(r"(?m)^\s*#(?!!).*", "", script)
    commands = re.sub(r"\$HOME\b|\$\{HOME\}|~(?=/)", lambda _: env.home, commands)
    for _, quoted, bare in re.findall(_PROGRAM_PATH, commands):
        yield quoted or bare


def _first_code(prefixes: Iterable[str]) -> str | None:
    for prefix in prefixes:
        if code := _code_in(prefix):
            return code
    return None


def _code_in(prefix: str) -> str | None:
    """Return the folder that holds Hermes for a Python prefix: its packages, or the checkout around it."""
    if "\0" in prefix or not os.path.isdir(f"{prefix}/bin"):
        return None
    packages = [f"{prefix}/lib/{python}/site-packages" for python in _newest_first(f"{prefix}/lib", "python")]
    folders = [*packages, os.path.dirname(prefix)]
    return next((folder for folder in folders if os.path.lexists(f"{folder}/{_INIT}")), None)


def _mise_code(env: Environment, *, shim: bool) -> str | None:
    data = env.folder("MISE_DATA_DIR", f"{env.xdg('XDG_DATA_HOME', '.local/share')}/mise")
    # Omarchy installs it as a pipx tool. A shim also leads to one installed with the pip of mise's Python.
    tools = {"pipx-hermes-agent": "/hermes-agent"} | ({"python": ""} if shim else {})
    prefixes = [
        f"{data}/installs/{tool}/{version}{venv}"
        for tool, venv in tools.items()
        for version in ["latest", *_newest_first(f"{data}/installs/{tool}")]
    ]
    return _first_code(prefixes)


def _newest_first(folder: str, start: str = "") -> list[str]:
    with suppress(SourceError):
        names = [name for name in safe_io.list_folder(folder) if name.startswith(start)]
        return sorted(names, key=_numbers, reverse=True)
    return []


def _numbers(name: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", name)]


def _version_in(code: str) -> str | None:
    """Return what the first line of `hermes --version` would be, without any git suffix."""
    source = safe_io.read_text(f"{code}/{_INIT}", safe_io.MIB) or ""
    version = _assigned_string(source, "__version__")
    if version in (None, "0.0.0"):
        stamp = safe_io.read_json(f"{code}/{_STAMP}", 64 * safe_io.KIB, dict) or {}
        stamped = (values.text(stamp.get(name)) for name in ("displayVersion", "baseVersion"))
        version = next((found for found in stamped if found not in ("", "0.0.0", "unknown")), None)
    if version is None:
        return None
    date = _assigned_string(source, "__release_date__")
    return values.text(f"Hermes Agent v{version} ({date})" if date else f"Hermes Agent v{version}")


def _assigned_string(source: str, name: str) -> str | None:
    """Return the string that a line of Python source assigns to `name`."""
    found = re.search(rf"""(?m)^{name} *= *["']([^"'\r\n]*)""", source)
    return found[1] if found and found[1] else None


def gather_checks(survey: Survey, home: str) -> list[UpdateCheck]:
    """Return the results of the update checks that Hermes has cached. Nothing here checks for updates."""
    readings = [
        survey.read(UPDATE, read_check, f"{home}/.update_check"),
        survey.read(UPDATE, read_newest_check, f"{home}/source-checks"),
    ]
    return [reading.value for reading in readings if reading.value]


def read_check(_env: Environment, path: str) -> UpdateCheck | None:
    fields = safe_io.read_json(path, 64 * safe_io.KIB, dict)
    if fields is None:
        return None
    behind = values.mapping(fields.get("status", fields)).get("behind")  # -1: behind, but not counted
    return UpdateCheck(
        checked_at=values.epoch(fields.get("ts")) or 0,
        behind=behind != 0 if type(behind) is int else None,
        version=values.text(fields.get("ver")),
        commit=values.text(values.mapping(fields.get("identity")).get("head")),
    )


def read_newest_check(env: Environment, folder: str) -> UpdateCheck | None:
    """Read the newest check in the folder. From 0.22, Hermes keeps one for each source of its code."""
    paths = [f"{folder}/{name}" for name in safe_io.list_folder(folder) if name.endswith(".json")]
    return read_check(env, max(paths, key=lambda path: safe_io.modified_at(path) or 0)) if paths else None
