"""Looks at the files in which Hermes keeps each run of a job. No text of theirs leaves this module.

A file holds the whole prompt, and then the response or the error under a heading.
"""

from ... import safe_io

TAIL = 64 * safe_io.KIB
LIMIT = 16 * safe_io.MIB

_HEADINGS = ("## Response", "## Error")
_SILENT_REPLIES = ("[SILENT]", "SILENT", "NO_REPLY", "NO REPLY", "[静默]", "静默", "[沉默]", "沉默")
_SILENT_SCRIPTS = ("**Status:** silent", "**Status:** no_change", "Script gate returned `wakeAgent=false`")


def paths(home: str, job_id: str) -> list[str]:
    """Return the paths of a job's outputs, the newest first. Their names are times."""
    folder = f"{home}/cron/output/{job_id}"
    names = [] if "/" in job_id or job_id == ".." else safe_io.list_folder(folder)
    return [f"{folder}/{name}" for name in reversed(names) if name.endswith(".md")]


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
