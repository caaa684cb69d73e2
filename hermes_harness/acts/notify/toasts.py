"""Puts a notification on the screen and takes it down, through Omarchy's sender or else notify-send."""

import shlex
from contextlib import suppress
from html import escape

from ... import safe_io
from ...base import values
from ...base.environment import Environment
from ...base.errors import ActError, SourceError
from ...base.tuples import NamedTuple
from ...base.vocabulary import GLYPH

SECONDS = 5
JOINER = "\u2060"  # invisible

_SERVICE = "org.freedesktop.Notifications"
# Other services than Omarchy's report a click to the sender, which has to stay. It prints the id first.
_AWAIT_CLICK = (
    'click=$1; shift; "$@" | { read -r id; echo "$id"; exec >/dev/null; read -r _ && eval "$click"; }'
)


class Toast(NamedTuple):
    headline: str
    body: str
    click: list[str] | None = None
    stays: bool = False


def send(env: Environment, toast: Toast) -> int | None:
    """Returns its number, if the sender says."""
    # Under its default app name, Omarchy's sender overrides Do Not Disturb.
    options = ["--app-name", "Hermes Harness", "-u", "critical" if toast.stays else "normal"]
    if sender := env.program("omarchy-notification-send"):
        output = _through_omarchy(env, [sender, *options, "-g", GLYPH], toast)
    elif sender := env.program("notify-send"):
        output = _through_notify_send(env, [sender, *options], toast)
    else:
        raise ActError("there is no notify-send on PATH; install libnotify")
    if output is None:
        raise ActError("a notification could not be sent; check that `notify-send test` shows one")
    return int(output) if output.strip().isdecimal() else None


def server(env: Environment) -> str:
    """The bus name of the present service. A number means nothing to the next one."""
    bus = "org.freedesktop.DBus"
    answer = _call(env, bus, "/org/freedesktop/DBus", bus, "GetNameOwner", "s", _SERVICE)
    return values.text(answer.strip().removeprefix("s ").strip('"'))


def close(env: Environment, its_server: str, number: int) -> None:
    _call(env, its_server, "/org/freedesktop/Notifications", _SERVICE, "CloseNotification", "u", str(number))


def dismiss(env: Environment, headline: str) -> None:
    """Omarchy leaves a closed toast up. This removes every one whose headline holds this one."""
    if program := env.program("omarchy-notification-dismiss"):
        safe_io.ask(env, [program, _headline(headline)], SECONDS)


def distinct(headline: str, taken: set[str]) -> str:
    """The headline, to the eye, in a form that is no part of one that is taken."""
    start, space, rest = headline.partition(" ")
    forms = (f"{start}{JOINER * count}{space}{rest}" for count in range(len(taken) + 1))
    return next(form for form in forms if form not in taken)


def _through_omarchy(env: Environment, start: list[str], toast: Toast) -> str | None:
    """Its sender has changed with the releases, and the wrong form of a click loses the toast."""
    script = ""
    with suppress(SourceError):
        script = safe_io.read_text(start[0], safe_io.MIB) or ""
    is_later = "omarchy-exec-argv" in script
    body = _markup(toast.body, backslashes_expand="busctl" not in script, entities_repeat=is_later)
    plain = [*start, _headline(toast.headline), body]
    if toast.click is None:
        return safe_io.ask(env, plain, SECONDS)
    click = toast.click if is_later else [shlex.join(toast.click)]
    status, output = safe_io.run(env, [*plain, "-p", "--exec", *click], SECONDS, safe_io.KIB)
    return safe_io.ask(env, plain, SECONDS) if status else output.decode(errors="replace")


def _through_notify_send(env: Environment, start: list[str], toast: Toast) -> str | None:
    plain = [
        *start,
        _headline(toast.headline),
        _markup(toast.body, backslashes_expand=True, entities_repeat=False),
    ]
    if toast.click:
        waiting = [
            "/bin/sh",
            "-c",
            _AWAIT_CLICK,
            "sh",
            shlex.join(toast.click),
            *plain,
            "--print-id",
            "--action=default=Go there",
        ]
        number = safe_io.launch(env, waiting, listen=SECONDS).strip()
        if number.isdecimal() and int(number):
            return number
    return safe_io.ask(env, plain, SECONDS)


def _headline(text: str) -> str:
    return values.text(text).replace("<", "‹")


def _markup(body: str, *, backslashes_expand: bool, entities_repeat: bool) -> str:
    """A body is markup, and a leading dash reads as an option."""
    text = " · ".join(map(values.text, body.split(" · ")))  # so that a long title cannot cut the rest off
    if entities_repeat:  # an escaped tag would be obeyed all the same
        text = text.replace("<", f"<{JOINER}").replace("&", f"&{JOINER}")
    text = escape(text, quote=False)
    if backslashes_expand:
        text = text.replace("\\", "\\\\")
    return f"&#45;{text[1:]}" if text.startswith("-") else text


def _call(env: Environment, *words: str) -> str:
    return safe_io.ask(env, ["busctl", "--user", "call", *words], SECONDS) or ""
