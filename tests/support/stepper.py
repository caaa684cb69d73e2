"""Runs the pure step as a notifier does, with receivers that only keep a log."""

from types import SimpleNamespace

from hermes_harness.alerts import letters, listing, telling
from hermes_harness.alerts.alert import Ledger, Toast
from hermes_harness.alerts.screen import Screen
from hermes_harness.alerts.step import step
from tests.support.records import DAY, NOW, harness, session

TERMINAL = [session(surface="cli")]
ORDER = ["withdraw", "toast", "sound", "clear", "push"]


class Stepper:
    """Those that are given one `file` share their ledger."""

    def __init__(self, mode="attention", file=None, **wishes):
        self.file = file or SimpleNamespace(ledger=Ledger(news_since=NOW - DAY))
        usual = {"name": "one", "sound": True, "has_hook": True, "since": NOW}
        self.wishes = telling.Wishes(mode=mode, **usual | wishes)
        self.letters = []

    def poll(self, seconds, *items, in_view=False, away=False, quiet=False, fails=(), backlog=(), **fields):
        """Steps until nothing more is due at once, and says what was sent. `fails` names receivers.

        `typed` is the time of the last input, in the same seconds. Without it, input is not observed.
        """
        typed, defers = fields.pop("typed", None), fields.pop("defers", False)
        self.now = now = NOW + seconds
        self.status = harness(**{"attention": list(items), "observed_at": now, "sessions": TERMINAL} | fields)
        input_at = None if typed is None else NOW + typed
        screen = Screen(lambda _: in_view, lambda: away, lambda: quiet, input_at, defers)
        wishes = self.wishes._replace(private=self.status.private)
        statuses, sent = [*backlog, self.status], []
        for _ in range(100):
            before = self.file.ledger
            self.last = step(before, statuses, wishes, screen, now, {})
            self.file.ledger, statuses = self.last.ledger, [self.status]
            for letter in self.last.letters:
                sent.append(letter)
                self.file.ledger = letters.recorded(
                    self.file.ledger, letter, receipt(letter, fails, away), now
                )
            if self.file.ledger == before:
                self.letters += sent
                return " ".join(sorted(map(word, sent), key=lambda each: [*ORDER, each].index(each)))
        raise AssertionError("the steps never settled")

    def change(self, **changes):
        """Changes each stored alert, as `hide` and `read` do."""
        alerts = [alert._replace(**changes) for alert in self.file.ledger.alerts]
        self.file.ledger = self.file.ledger._replace(alerts=alerts)

    def listing(self):
        return listing.of(self.file.ledger.alerts, "root", self.now)

    def news(self):
        return [(entry.cause, entry.read) for entry in self.listing().news]

    def toasts(self):
        return [each for each in self.letters if each.receiver == "toast" and each.event != "ended"]


def receipt(letter, fails, away=None):
    if letter.receiver in fails:
        return letters.Receipt("it failed")
    if letter.receiver == "hook":
        return letters.Receipt(away=letter.is_away or away)
    if letter.receiver == "phone":
        return letters.Receipt(pushes=[f"{letter.alerts[0].id} {letter.event}"], requests=1)
    is_toast = letter.receiver == "toast" and letter.event != "ended" and len(letter.alerts) == 1
    return letters.Receipt(toast=Toast(letter.headline, 1, "", letter.private) if is_toast else None)


def word(letter):
    if letter.receiver == "hook":
        return f"{letter.event}-away" if letter.is_away else letter.event
    if letter.receiver == "phone":
        return "clear" if letter.event == "ended" else "push"
    return "withdraw" if letter.event == "ended" else letter.receiver
