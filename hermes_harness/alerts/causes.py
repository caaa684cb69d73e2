"""The table of causes: what each is called, how urgently it is told, and where it takes the user."""

from typing import Literal, NamedTuple

from ..base.vocabulary import Kind

# critical: Hermes waits for the user. The toast goes out by itself, and stays up until the alert is over.
# high:     an ordinary toast, sent even while the session is in view.
# normal:   an ordinary toast, not sent if the session is in view.
Urgency = Literal["critical", "high", "normal"]
Destination = Literal[
    "session", "job-output", "gateway-log", "unit-journal", "login", "task", "pairing", "hermes"
]
# opening:     `go` has done its action.
# going there: `go` has led to its session, for whatever reason.
# seeing:      its session's terminal is in view.
# next prompt: its session has begun other work.
# its end:     the status no longer has it among its happenings.
ReadBy = Literal["opening", "going there", "seeing", "next prompt", "its end"]

ACTIONS: dict[Destination, str] = {
    "session": "Go to the session",
    "job-output": "Show the output",
    "gateway-log": "Show the log",
    "unit-journal": "Show the journal",
    "login": "Log in again",
    "task": "Show the task",
    "pairing": "Show who asks",
    "hermes": "Open Hermes",
}


class Cause(NamedTuple):
    kind: Kind
    name: str
    title: str  # its rule fills in the {}
    urgency: Urgency
    destination: Destination  # of `hermes-harness go --item`


TABLE = [
    Cause("approval", "approval", "Approval needed", "critical", "session"),
    Cause("approval", "test", "Test alert", "critical", "hermes"),
    Cause("question", "question", "Question for you", "critical", "session"),
    Cause("question", "password", "Password needed", "critical", "session"),
    Cause("turn", "failed", "Turn failed", "normal", "session"),
    Cause("turn", "lost", "Turn lost in a crash", "normal", "session"),
    Cause("turn", "limit", "Turn hit its iteration limit", "normal", "session"),
    Cause("turn", "login", "Login has run out", "normal", "login"),
    Cause("turn", "rate-limited", "Rate limit reached", "normal", "session"),
    Cause("turn", "silent", "Turn has gone silent", "normal", "session"),
    Cause("turn", "goal-paused", "{} paused", "normal", "session"),
    # A wait that ran out shows that the user was not looking, whatever has the focus.
    Cause("turn", "missed", "{} missed", "high", "session"),
    Cause("gateway", "start-failed", "Gateway failed to start", "normal", "gateway-log"),
    Cause("gateway", "died", "Gateway died", "normal", "gateway-log"),
    Cause("gateway", "stalled", "Gateway is frozen", "normal", "gateway-log"),
    # A gateway that cannot even load has written no log of its own.
    Cause("gateway", "unit-failed", "Gateway service failed", "normal", "unit-journal"),
    Cause("gateway", "crash-loop", "Gateway keeps restarting", "normal", "unit-journal"),
    Cause("platform", "down", "{} is down", "normal", "gateway-log"),
    Cause("cron", "failed", "Scheduled job failed", "normal", "job-output"),
    # Why a result was not delivered is in the log, not in the result.
    Cause("cron", "undelivered", "Job result not delivered", "normal", "gateway-log"),
    Cause("cron", "never", "Scheduled job will never run", "normal", "hermes"),
    Cause("cron", "no-gateway", "{} overdue", "normal", "hermes"),
    Cause("cron", "scheduler-silent", "{} overdue", "normal", "gateway-log"),
    Cause("cron", "ticks-failing", "{} overdue", "normal", "gateway-log"),
    Cause("kanban", "blocked", "Task blocked", "normal", "task"),
    Cause("kanban", "parked", "Task needs a decision", "normal", "task"),
]
ROWS: dict[tuple[Kind, str | None], Cause] = {(cause.kind, cause.name): cause for cause in TABLE}


class NewsCause(NamedTuple):
    name: str
    title: str  # its rule fills in the {}
    destination: Destination  # unless its rule gives another
    read_by: tuple[ReadBy, ...]


NEWS_TABLE = [
    NewsCause(
        "finished", "Finished after {}", "session", ("opening", "going there", "seeing", "next prompt")
    ),
    NewsCause("over", "Now over: {}", "hermes", ("opening",)),
    NewsCause("job-result", "Job has a result", "job-output", ("opening",)),
    NewsCause("fallback", "{} has taken over", "session", ("opening", "going there")),
    NewsCause("review", "{}", "hermes", ("its end",)),
    NewsCause("host-quiet", "Went quiet in mid-work", "hermes", ("opening", "its end")),
]
NEWS_ROWS = {cause.name: cause for cause in NEWS_TABLE}


def find_news(name: str) -> NewsCause:
    """Return the row of a piece of news. One that only a later release knows is read by opening it."""
    return NEWS_ROWS.get(name, NEWS_ROWS["over"])


def find(kind: Kind, name: str | None) -> Cause:
    """Return the row of an item's cause. One that only a later release knows gets its kind's first row."""
    return ROWS.get((kind, name)) or next(cause for cause in TABLE if cause.kind == kind)


def action_on_host(*, has_session: bool, has_hook: bool) -> str:
    """Return the action for something of another machine. `has_hook` says that there is a `go-host` hook."""
    if has_hook:
        return ACTIONS["session"] if has_session else "Go to the host"
    return "Copy its command" if has_session else "Say where it is"
