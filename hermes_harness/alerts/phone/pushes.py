"""The phone as a receiver: words a letter as a push, and clears it.

A push has our own words alone, unless the user has asked for titles. It never has an error's text.
"""

import os
import time
from collections import Counter

from ...base import values, words
from ...base.environment import Environment
from ...base.errors import ActError
from ..alert import Alert
from ..letters import Letter, Receipt
from ..screen import Screen
from . import ntfy, settings, silence
from .settings import Phone

MAX_SUMMED_TITLES = 5


def receive(env: Environment, letter: Letter, _screen: Screen) -> Receipt:
    phone = settings.of(env)
    if phone is None:
        raise ActError("no phone is set up; run `hermes-harness phone`")
    alert = letter.alerts[0]
    earlier = alert.told["phone"].pushes if "phone" in alert.told else []
    if letter.event == "ended":
        for push_id in earlier:
            (ntfy.cancel if alert.waits_on_server() else ntfy.clear)(env, phone, push_id)
        return Receipt(requests=len(earlier))
    # A second try replaces the first. A reminder has an id of its own, as a replacement makes no sound.
    is_reminder = letter.event == "reminder" and not alert.waits_on_server()
    push_id = f"{values.digest(f'{alert.id} {alert.since} {alert.root}')}{'-again' if is_reminder else ''}"
    fields = _of_silence(letter) if alert.waits_on_server() else _of_alerts(letter, phone)
    receipt = Receipt(pushes=[] if phone.iphone else list(dict.fromkeys([*earlier, push_id])), requests=1)
    try:
        ntfy.post(env, phone, push_id, **fields)
    except ntfy.UnansweredError as error:  # it must be cleared all the same
        return receipt._replace(failure=str(error))
    return receipt


def _of_alerts(letter: Letter, phone: Phone) -> dict[str, object]:
    projects = letter.projects() if phone.titles else []
    if len(letter.alerts) > 1:
        counts = Counter(alert.title for alert in letter.alerts).most_common(MAX_SUMMED_TITLES)
        lines = [f"{title} ({count})" for title, count in counts]
        message = "\n".join(filter(None, [words.joined(*projects[:MAX_SUMMED_TITLES]), *lines]))
        return {"title": letter.headline, "message": message, "priority": 3}
    (alert,) = letter.alerts
    message = words.joined(
        "Still waiting" if letter.event == "reminder" else None,
        _by_when(alert) or words.retry(alert.retry_at),
        *projects,
        words.reason(alert.reason),
        alert.name if phone.titles and not letter.private else None,
    )
    # Only the priorities 4 and 5 wake a phone that dozes.
    return {
        "title": letter.headline,
        "message": message or alert.title,
        "priority": 4 if alert.is_wait() else 3,
    }


def _by_when(alert: Alert) -> str | None:
    if alert.deadline is None:
        return None
    return f"answer by {time.strftime('%H:%M:%S', time.localtime(alert.deadline))}"


def _of_silence(letter: Letter) -> dict[str, object]:
    since = time.strftime("%H:%M", time.localtime(letter.at))
    return {
        "title": f"No word from {os.uname().nodename} since {since}",
        "message": "Hermes was at work. The machine may be asleep, off or offline.",
        "priority": 4,
        "delay": f"{silence.DUE_SECONDS}s",
    }
