"""Takes from a hook's keywords what may be recorded: ids, Hermes's fixed labels and numbers."""

import os
from typing import Any

Event = dict[str, Any]

MAX_ID = 300
MAX_LABEL = 80
STEP_SECONDS = 600  # how long a step may take, where nothing says
TERMINAL_SECONDS = 180  # Hermes's own limit on a command
SPARE_SECONDS = 60  # for a tool to start and end its command
API = "api_server"  # the platform of a request to the gateway's API
REFUSED_LOGIN = ("auth", "auth_permanent")  # Hermes's labels for such an error

# How the prompts begin with which Hermes starts a turn by itself. No keyword marks such a turn.
_CONTINUING = ("[Continuing toward", "[ASYNC DELEGATION")
_AUTOMATIC = (*_CONTINUING, "[IMPORTANT: ", "[/loop wakeup #", "[Heartbeat", "Turn made no progress for ")
_SKILL_COMMAND = "[IMPORTANT: The user has invoked"


def text(event: Event, name: str) -> str:
    value = event.get(name)
    return value[:MAX_ID] if isinstance(value, str) else ""


def label(value: object) -> str | None:
    return value[:MAX_LABEL] if isinstance(value, str) and value else None


def call(event: Event) -> str:
    return text(event, "tool_call_id")


def turn_key(event: Event) -> str:
    return text(event, "turn_id") or text(event, "session_id")


def asks_a_person(event: Event) -> bool:
    """Return whether an approval has a prompt of its own.

    On the "smart" surface a model gives the verdict. A coalesced one shares an identical command's prompt.
    """
    return event.get("surface") != "smart" and not event.get("coalesced")


def rule(event: Event) -> str | None:
    """Return the label of the rule that asks for an approval.

    Hermes's own rules have fixed labels. A plugin's key may hold anything, so only its kind is kept.
    """
    key = text(event, "pattern_key")
    kind, _, rest = key.partition(":")
    return label(kind if rest and kind != "tirith" and " " not in kind else key)


def is_automatic(event: Event) -> bool:
    """Return whether Hermes has written the turn's prompt. A gateway may put a name or a time before it."""
    beginning = text(event, "user_message")
    return any(mark in beginning for mark in _AUTOMATIC) and _SKILL_COMMAND not in beginning


def continues_work(event: Event) -> bool:
    """Return whether the turn carries on the one before, for a goal or with a subagent's result."""
    return any(mark in text(event, "user_message") for mark in _CONTINUING)


def history_length(event: Event) -> int:
    history = event.get("conversation_history")
    return len(history) if isinstance(history, list) else 0


def question_outcome(event: Event) -> str:
    """Return how a set of questions ended, as its result says from Hermes 0.22 on; else ""."""
    result = event.get("result")
    for outcome in ("submitted", "timed_out", "cancelled"):
        # Quotes within an answer are escaped, so no answer can match.
        if isinstance(result, str) and f'"outcome": "{outcome}"' in result:
            return outcome
    return ""


def allowed_seconds(event: Event) -> float | None:
    """Return how long a gateway's prompt waits, if it says."""
    params = event.get("params")
    seconds = params.get("timeout_s") if isinstance(params, dict) else None
    return float(seconds) if isinstance(seconds, int | float) else None


def step_seconds(event: Event) -> float:
    """Return how long the tool call may take."""
    if event.get("tool_name") not in ("terminal", "process"):
        return STEP_SECONDS
    arguments = event.get("args")
    own = arguments.get("timeout") if isinstance(arguments, dict) else None
    limit = str(own or os.environ.get("TERMINAL_TIMEOUT") or TERMINAL_SECONDS)
    return int(limit) + SPARE_SECONDS if limit.isdecimal() else STEP_SECONDS
