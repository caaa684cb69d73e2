"""Looks at the files in which Hermes keeps each run of a job.

A file holds the whole prompt, and then the response or the error under a heading. Of its text, only a
script's error leaves this module.
"""

import re
from contextlib import suppress
from typing import NamedTuple

from ... import cache, safe_io
from ...base import values
from ...base.environment import Environment
from ...base.errors import SourceError
from .jobs import MAX_RUNS

TAIL = 64 * safe_io.KIB
LIMIT = 16 * safe_io.MIB
MAX_NAMES = 2000  # more than a day of a job that runs each minute
MAX_READ = 50  # as many as Hermes keeps, unless it is told otherwise

_HEADINGS = ("## Response", "## Error")
_SILENT_REPLIES = ("[SILENT]", "SILENT", "NO_REPLY", "NO REPLY", "[静默]", "静默", "[沉默]", "沉默")
_SILENT_SCRIPTS = ("**Status:** silent", "**Status:** no_change", "Script gate returned `wakeAgent=false`")
_FAILED = (
    r"# Cron Job: .*(?: \(FAILED\)\n|\n\nError: "
    r"|\n(?:\n\*\*.*)*\n\*\*Status:\*\* (?:.*failed|BLOCKED|blocked))"  # if no agent has run
)
_SCRIPT_BLOCK = r"(?ms)## Script (Output|Error)\nThe [^\n]*script[^\n]*\n\n```\n(.*?)\n```$"


class Output(NamedTuple):
    path: str
    at: float
    failed: bool
    script_failed: bool  # before the agent ran, which Hermes counts as a success


class Folder(NamedTuple):
    key: str
    outputs: list[Output]  # the newest first


class Outputs(NamedTuple):
    folders: dict[str, Folder]


def read(env: Environment, root: str, home: str, last_runs: dict[str, object]) -> dict[str, list[Output]]:
    """Return each job's latest outputs. A folder is read again when it or the job's last run has changed."""
    keys = {job_id: f"{safe_io.fingerprint(f'{root}/{job_id}')} {last}" for job_id, last in last_runs.items()}
    return cache.remembered(env, root, keys, lambda: _read_changed(env, home, keys))


def _read_changed(env: Environment, home: str, keys: dict[str, str]) -> dict[str, list[Output]]:
    entry = cache.Entry(env, Outputs, home)
    known = (entry.get() or Outputs({})).folders
    folders = {}
    for job_id, key in keys.items():
        is_known = job_id in known and known[job_id].key == key
        folders[job_id] = known[job_id] if is_known else Folder(key, _latest(home, job_id))
    if folders != known:
        entry.put(Outputs(folders))
    return {job_id: folder.outputs for job_id, folder in folders.items()}


def _latest(home: str, job_id: str) -> list[Output]:
    """Return a job's last outputs, and as many more as it takes to count its failures in a row."""
    found: list[Output] = []
    for path in paths(home, job_id)[:MAX_READ]:
        if len(found) >= MAX_RUNS and not all(each.failed or each.script_failed for each in found):
            break
        if at := values.epoch(safe_io.modified_at(path)):
            text = _text(path)
            found.append(Output(path, at, bool(re.match(_FAILED, text)), _script_error(text) is not None))
    return found


def paths(home: str, job_id: str) -> list[str]:
    """Return a job's output files, the newest first. Their names are local times, and may go back."""
    folder = f"{home}/cron/output/{job_id}"
    names = [] if "/" in job_id or job_id == ".." else safe_io.list_folder(folder)
    written = [f"{folder}/{name}" for name in names[-MAX_NAMES:] if name.endswith(".md")]
    return sorted(written, key=lambda path: (safe_io.modified_at(path) or 0, path), reverse=True)


def script_error(path: str) -> str | None:
    """Return the error of the script that ran before the agent, as Hermes recorded it."""
    return _script_error(_text(path))


def _script_error(text: str) -> str | None:
    """Look at the prompt's last block of a script, since what it quotes of earlier runs comes first."""
    lines = text.split("\n")
    prompt = "\n".join(lines[: _heading_index(lines) or 0])
    blocks = re.findall(_SCRIPT_BLOCK, prompt)
    return blocks[-1][1] if blocks and blocks[-1][0] == "Error" else None


def _text(path: str) -> str:
    """Return a file's text. One that cannot be read tells of no failure."""
    with suppress(SourceError):
        return (safe_io.read_bytes(path, LIMIT) or b"").decode(errors="replace")
    return ""


def is_silent(path: str) -> bool:
    """Return whether the run had nothing to say, by the rule with which Hermes skips its delivery."""
    lines = (safe_io.read_tail(path, TAIL) or b"").decode(errors="replace").splitlines()
    heading = _heading_index(lines)
    said = [line.strip() for line in lines[0 if heading is None else heading + 1 :] if line.strip()]
    if not said:
        return True
    if heading is None and said[-1].startswith(_SILENT_SCRIPTS):
        return True
    first, last = said[0].upper(), said[-1].upper()
    return first.startswith("[SILENT]") or first in _SILENT_REPLIES or last in _SILENT_REPLIES


def response_line(path: str) -> int | None:
    """Return the number of the line at which the response or the error begins. A script's run has none."""
    lines = (safe_io.read_bytes(path, LIMIT) or b"").decode(errors="replace").split("\n")
    heading = _heading_index(lines)
    return None if heading is None else heading + 1


def _heading_index(lines: list[str]) -> int | None:
    """Return the last heading, since a prompt may quote an earlier run. Hermes 0.22 marks the true one."""
    headings = [index for index, line in enumerate(lines) if line.rstrip() in _HEADINGS]
    marked = [
        index for index in headings if "**Response Characters:**" in "".join(lines[max(0, index - 2) : index])
    ]
    return max(marked or headings, default=None)
