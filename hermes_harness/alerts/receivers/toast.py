"""Puts a toast on the screen and takes it down, through Omarchy's sender or else notify-send."""

import os
import shlex
import time
from contextlib import suppress
from html import escape
from typing import NamedTuple

from ... import safe_io
from ...base import values, words
from ...base.environment import Environment, own_command
from ...base.errors import ActError, SourceError, TooSlowError
from ...base.vocabulary import GLYPH
from ..alert import Alert, Toast
from ..letters import Letter, Receipt
from ..screen import Screen
from ..telling import JOINER

SEND_SECONDS = 20  # less than the 25 after which a sender takes the service's silence for a failure
SECONDS = 5

_UTF8 = ["/usr/bin/env", "LC_ALL=C.UTF-8"]  # notify-send reads its arguments by the locale
_SERVICE = "org.freedesktop.Notifications"
_OBJECT = "/org/freedesktop/Notifications"
# Other services than Omarchy's report a click to the sender, which has to stay. It prints the id first.
_AWAIT_CLICK = (
    'click=$1; shift; "$@" | { read -r id; echo "$id"; exec >/dev/null; read -r _ && eval "$click"; }'
)


class Message(NamedTuple):
    headline: str
    body: str
    click: list[str] | None = None
    stays: bool = False


def receive(env: Environment, letter: Letter, _screen: Screen) -> Receipt:
    """Put up or take down a toast. The old one of a wait comes down once the new one is up."""
    alert, *others = letter.alerts
    if others:  # a summary is never taken down
        send(
            env, Message(letter.headline, body_of(letter), env.carrying(own_command("hermes-harness", "go")))
        )
        return Receipt()
    receipt = Receipt()
    if letter.event != "ended":
        click = env.carrying(own_command("hermes-harness", "go", *target(alert)))
        number = send(env, Message(letter.headline, body_of(letter), click, stays=alert.is_wait()))
        receipt = Receipt(
            toast=Toast(letter.headline, number, _server(env) if number else "", letter.private)
        )
    _take_down(env, alert)
    return receipt


def body_of(letter: Letter) -> str:
    """Return a toast's text. A service cuts off its end, so the time comes first, and a title last."""
    alert, *others = letter.alerts
    if others:
        return words.joined(*letter.projects())
    if letter.private:
        alert = alert._replace(detail="", project=None)
    project = f"{alert.project} ({alert.branch})" if alert.project and alert.branch else alert.project
    when = _time_allowed(alert) or words.retry(alert.retry_at)
    return words.joined(when, project, words.reason(alert.reason), alert.note, alert.detail)


def _time_allowed(alert: Alert) -> str:
    if alert.at is None or alert.deadline is None:
        return ""
    until = time.strftime("%H:%M:%S", time.localtime(alert.deadline))
    return f"{words.countdown(alert.deadline - alert.at)} to answer, until {until}"


def target(alert: Alert) -> list[str]:
    """Return the arguments of `hermes-harness go` for a click."""
    host, profile, session_id, _ = alert.subject
    if alert.cause == "budget":
        return ["--usage"]
    is_local_item = alert.kind != "news" and host is None
    if session_id and alert.row().destination == "session" and (is_local_item or alert.cause == "finished"):
        return [f"--session={session_id}", f"--profile={profile}", *([f"--host={host}"] if host else [])]
    return [f"--item={alert.id}"]


def send(env: Environment, message: Message) -> int | None:
    """Show a toast, and return its number if the sender gives one. Raises ActError.

    A service that does not answer in time has the call in its queue, and shows the toast when it wakes. So
    that counts as sent.
    """
    # Under its default app name, Omarchy's sender overrides Do Not Disturb.
    options = ["--app-name", "Hermes Harness", "-u", "critical" if message.stays else "normal"]
    if sender := env.program("omarchy-notification-send"):
        output = _through_omarchy(env, [sender, *options, "-g", _in_utf8(GLYPH)], message)
    elif sender := env.program("notify-send"):
        output = _through_notify_send(env, [sender, *options], message)
    else:
        raise ActError("there is no notify-send on PATH; install libnotify")
    if output is None:
        raise ActError("a notification could not be sent; check that `notify-send test` shows one")
    return int(output) if output.strip().isdecimal() else None


def _take_down(env: Environment, alert: Alert) -> None:
    """Take the alert's toast down, if it is still up."""
    toast = alert.told["toast"].toast if "toast" in alert.told else None
    if toast is None:
        return
    # Omarchy leaves a closed toast up. Its own command removes each one whose headline holds this one.
    if alert.is_wait() and (program := env.program("omarchy-notification-dismiss")):
        safe_io.ask(env, [program, _headline(toast.headline)], SECONDS)
    # After a reboot, the service may have the same name and have given the number to another toast.
    if toast.number and toast.server and alert.since >= env.booted_at - 1:
        _call(env, toast.server, _OBJECT, _SERVICE, "CloseNotification", "u", str(toast.number))


def _server(env: Environment) -> str:
    """Return the bus name of the present service. A toast's number means nothing to the next one."""
    bus = "org.freedesktop.DBus"
    answer = _call(env, bus, "/org/freedesktop/DBus", bus, "GetNameOwner", "s", _SERVICE)
    return values.text(answer.strip().removeprefix("s ").strip('"'))


def _through_omarchy(env: Environment, start: list[str], message: Message) -> str | None:
    """Return what the sender printed, or None if it failed."""
    # The sender has changed with Omarchy's releases, and the wrong form of a click loses the toast.
    script = ""
    with suppress(SourceError):
        script = safe_io.read_text(start[0], safe_io.MIB) or ""
    is_later = "omarchy-exec-argv" in script
    body = _markup(message.body, backslashes_expand="busctl" not in script, entities_repeat=is_later)
    plain = [*_UTF8, *start, _headline(message.headline), body]
    if message.click:
        click = message.click if is_later else [shlex.join(message.click)]
        output = _run_sender(env, [*plain, "-p", "--exec", *click])
        if output is not None:
            return output
    return _run_sender(env, plain)


def _through_notify_send(env: Environment, start: list[str], message: Message) -> str | None:
    plain = [
        *_UTF8,
        *start,
        _headline(message.headline),
        _markup(message.body, backslashes_expand=True, entities_repeat=False),
    ]
    if message.click:
        waiting = [
            "/bin/sh",
            "-c",
            _AWAIT_CLICK,
            "sh",
            shlex.join(message.click),
            *plain,
            "--print-id",
            "--action=default=Go there",
        ]
        printed = safe_io.launch(env, waiting, listen=SEND_SECONDS)
        is_unanswered = printed == ""  # a failure prints an empty line, or the number 0
        if is_unanswered or printed.strip().lstrip("0").isdecimal():
            return printed
    return _run_sender(env, plain)


def _run_sender(env: Environment, command: list[str]) -> str | None:
    try:
        status, output = safe_io.run(env, command, SEND_SECONDS, safe_io.MIB)
    except TooSlowError:
        return ""
    return None if status else output.decode(errors="replace")


def _headline(text: str) -> str:
    return _in_utf8(values.text(text).replace("<", "‹"))


def _in_utf8(text: str) -> str:
    """Return an argument that reaches the sender as UTF-8, whatever our locale is."""
    return os.fsdecode(text.encode())


def _markup(body: str, *, backslashes_expand: bool, entities_repeat: bool) -> str:
    """Return the body escaped: a service reads it as markup, and a sender a leading dash as an option."""
    text = " · ".join(map(values.text, body.split(" · ")))  # so that a long title cannot cut the rest off
    if entities_repeat:  # an escaped tag would be obeyed all the same
        text = text.replace("<", f"<{JOINER}").replace("&", f"&{JOINER}")
    text = escape(text, quote=False)
    if backslashes_expand:
        text = text.replace("\\", "\\\\")
    return _in_utf8(f"&#45;{text[1:]}" if text.startswith("-") else text)


def _call(env: Environment, *arguments: str) -> str:
    return safe_io.ask(env, ["busctl", "--user", "call", *arguments], SECONDS) or ""
