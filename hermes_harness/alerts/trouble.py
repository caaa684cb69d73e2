"""Reports a hook or a phone that fails, since the user would take its silence for good news."""

from ..base import values
from ..base.survey import Problem
from .alert import Ledger
from .causes import ReceiverName

LATELY_SECONDS = 3600  # for which a failure is reported although nothing is left to try again

SOURCES: dict[ReceiverName, tuple[str, str, str]] = {  # the name of its outcome, the message and the hint
    "phone": (
        "phone",
        "Pushes fail: {}",
        "They are tried again. A test alert sends one now.",
    ),
    "hook": ("notice", "The hook fails: `notice` {}", "It is tried again. A test alert runs it now."),
}


def problems(ledger: Ledger, now: float, *, hook: bool = True, phone: bool = True) -> list[Problem]:
    """Return a problem for each receiver that is set up, and whose last send has failed."""
    found = []
    for receiver, (name, message, hint) in SOURCES.items():
        if not (hook if receiver == "hook" else phone):
            continue
        outcome = ledger.outcomes.get(name)
        is_owed = any(alert.told[receiver].failures for alert in ledger.alerts if receiver in alert.told)
        if outcome and outcome.has_failed() and (is_owed or abs(now - outcome.ran_at) < LATELY_SECONDS):
            found.append(Problem(receiver, message.format(values.text(outcome.failure)), hint, None))
    return found
