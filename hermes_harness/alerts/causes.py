"""The table of causes: what each is called, how urgently it is told, and where it takes the user."""

from typing import Literal, NamedTuple

from ..base.vocabulary import Kind

ReceiverName = Literal["toast", "sound", "hook", "phone"]
AlertKind = Literal[Kind, "news", "setup"]
# critical: Hermes waits for the user. Its toast stays up, and it has a sound and a reminder.
# high:     told to the toast and the hook, and to the phone once it is escalated.
# normal:   the same, but with no toast if its terminal is in view.
# low:      told to the toast and the hook only in the mode `all`.
# none:     told to nobody, but for the receivers in its row.
Urgency = Literal["critical", "high", "normal", "low", "none"]
Destination = Literal[
    "session", "job-output", "gateway-log", "unit-journal", "login", "task", "pairing", "hermes"
]
# opening:     `go` has done its action.
# going there: `go` has led to its session, for whatever reason.
# seeing:      there is input while its session's terminal is in view.
# next prompt: the user has given its session other work.
# its end:     the status no longer has it among its happenings.
ReadBy = Literal["opening", "going there", "seeing", "next prompt", "its end"]

_ARRIVING: tuple[ReadBy, ...] = ("opening", "going there", "seeing", "next prompt")
REMEDIES: tuple[Destination, ...] = ("login", "task")  # of no use once the alert is over
OF_A_GATEWAY: tuple[Destination, ...] = ("gateway-log", "unit-journal")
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
    kind: AlertKind
    name: str
    title: str  # its rule fills in the {}
    urgency: Urgency
    destination: Destination  # of `hermes-harness go --item`
    read_by: tuple[ReadBy, ...] = ()  # for news
    ends: bool = True  # when a status no longer raises it
    also: tuple[ReceiverName, ...] = ()  # told in the mode `attention`, whatever the urgency
    # If not 0, its push waits on the server, is put off again after so many seconds, and is cancelled at its
    # end. No status shows it, and no limit on pushes holds it back. See phone/silence.py.
    put_off_seconds: int = 0

    def escalates(self) -> bool:
        return self.urgency not in ("low", "none") or "phone" in self.also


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
    Cause("turn", "api-failed", "API request failed", "normal", "gateway-log"),
    Cause("turn", "reply-undelivered", "Reply not delivered", "normal", "gateway-log"),
    # A wait that ran out shows that the user was not looking, whatever has the focus.
    Cause("turn", "missed", "{} missed", "high", "session"),
    Cause("gateway", "start-failed", "Gateway failed to start", "normal", "gateway-log"),
    Cause("gateway", "died", "Gateway died", "normal", "gateway-log"),
    Cause("gateway", "stalled", "Gateway is frozen", "normal", "gateway-log"),
    Cause("gateway", "not-restarted", "Gateway did not come back", "normal", "gateway-log"),
    Cause("gateway", "start-stuck", "Gateway is stuck starting", "normal", "gateway-log"),
    Cause("gateway", "no-store", "Gateway cannot store sessions", "normal", "gateway-log"),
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
    Cause("kanban", "stranded", "Task is for a profile that does not exist", "normal", "task"),
    Cause("kanban", "in-review", "Task waits for your review", "normal", "task"),
    Cause("news", "over", "Now over: {}", "low", "hermes", ("opening",)),
    Cause(
        "news", "finished", "Finished after {}", "low", "session", _ARRIVING, also=("toast", "hook", "phone")
    ),
    Cause("news", "short-turn", "", "none", "session", _ARRIVING),
    Cause(
        "news", "job-result", "Job has a result", "low", "job-output", ("opening",), also=("hook", "phone")
    ),
    Cause("news", "fallback", "{} has taken over", "low", "session", ("opening", "going there")),
    Cause("news", "review", "{}", "low", "hermes", ("its end",)),
    Cause(
        "news",
        "host-quiet",
        "Went quiet in mid-work",
        "low",
        "hermes",
        ("opening", "its end"),
        also=("phone",),
    ),
    Cause("news", "silence", "", "none", "hermes", ends=False, also=("phone",), put_off_seconds=1200),
    # A mark of the budget is told once a month, whatever becomes of the cost.
    Cause("news", "budget", "{}", "high", "hermes", ends=False),
    Cause("setup", "note", "{}", "none", "hermes"),
    # A user who has hidden the offer of the companion is not asked again.
    Cause("setup", "offer", "{}", "none", "hermes", ends=False),
]
ROWS: dict[tuple[AlertKind, str | None], Cause] = {(cause.kind, cause.name): cause for cause in TABLE}


def find(kind: AlertKind, name: str | None) -> Cause:
    """Return the row of a cause. One that only a later release knows gets its kind's first row."""
    return ROWS.get((kind, name)) or next(cause for cause in TABLE if cause.kind == kind)


def action_on_host(*, has_session: bool, has_hook: bool) -> str:
    """Return the action for something of another machine. `has_hook` says that there is a `go-host` hook."""
    if has_hook:
        return ACTIONS["session"] if has_session else "Go to the host"
    return "Copy its command" if has_session else "Say where it is"
