"""Words the error of a job's run, so that it gives its cause, and neither a prompt nor a credential."""

import re

from ...base import redaction, values

CUT_OFF = "The run was cut off before it ended"

_SCRIPT_FAILED = "Script exited with code"
_KNOWN_STARTS = {
    "RuntimeError: Skipped to prevent unintended spend": "Skipped, since the default model has changed",
    "RuntimeError: Connection error.": "The model could not be reached",
}
_PASSING = r"\S*/\S*|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b"
_ARGUMENTS = r"(?<=Command )'.*'|(?<=url: )\S+"  # which Python's errors quote, with any secret in them
_SEARCHED = 8000  # characters at the end of each of a script's streams
_SYSTEM_CAUSES = (
    r"(?i)no space left on device|disk quota exceeded|read-only file system|permission denied"
    r"|connection (?:refused|reset)|network is unreachable|no route to host|timed out"
    r"|could not resolve host|name or service not known|temporary failure in name resolution"
)


def shown(recorded: object, prompt: object) -> str | None:
    """Return a job's error with its cause."""
    if not isinstance(recorded, str):
        return None
    for start, meaning in _KNOWN_STARTS.items():
        if recorded.startswith(start):
            return meaning
    summary = of_first_line(redaction.error_text(recorded), prompt)
    cause = _script_cause(recorded, prompt) if recorded.startswith(_SCRIPT_FAILED) else None
    return values.text(f"{summary}: {cause}") if cause else summary


def gist(error: str | None) -> str:
    """Return a shown error without what differs from one run to the next, such as a temporary path."""
    is_of_a_script = error and error.startswith(_SCRIPT_FAILED)
    return redaction.gist(re.sub(_PASSING, "", error) if error and is_of_a_script else error)


def of_first_line(error: str | None, prompt: object) -> str | None:
    """Return what may be shown of the first line of a job's error, which is free of secrets.

    An error of the agent may be the model's reply, or quote the prompt in any form. It is replaced by a fixed
    sentence that gives only its kind.
    """
    if error is None:
        return None
    exception = re.match(r"([\w.]*(?:Error|Exception|Timeout|Exit|Interrupt))\w*:", error)
    if not exception and "Cron job '" not in error:
        return _without_prompt(error, prompt)
    if status := re.search(r"(?:HTTP|Error code:) ([45]\d\d)\b", error):
        return f"The model's provider answered HTTP {status[1]}"
    if "has no model configured" in error:
        return "No model is configured"
    if exception and "Timeout" in exception[1]:
        return "The agent timed out"
    if exception and exception[1] != "RuntimeError":
        return f"The agent stopped on {exception[1][:40]}"
    return "The agent did not finish"


def _script_cause(recorded: str, prompt: object) -> str | None:
    """Return the system's words for why a script failed, and its last complaint if that says something else.

    Its stdout is the user's data, so a line of that is a complaint only if it begins like one. A line that
    `set -x` has traced is none.
    """
    head, _, stdout = recorded.partition("\nstdout:\n")
    stderr = re.sub(r"(?m)^\++ .*\n?", "", head.partition("\nstderr:\n")[2]).strip()
    named = re.findall(_SYSTEM_CAUSES, stderr[-_SEARCHED:] or stdout[-_SEARCHED:])
    cause = str(named[-1]).lower() if named else None
    complaints = stderr.splitlines() or re.findall(r"(?im)^(?:error|fatal|failed)\b.*", stdout)
    if not complaints or (cause and cause in complaints[-1].lower()):
        return cause
    complaint = redaction.error_text(re.sub(_ARGUMENTS, redaction.HIDDEN, complaints[-1][:_SEARCHED]))
    return "; ".join(filter(None, [cause, complaint and _without_prompt(complaint, prompt)])) or None


def _without_prompt(error: str, prompt: object) -> str:
    return values.text(redaction.without_quotes(error, prompt)) if isinstance(prompt, str) else error
