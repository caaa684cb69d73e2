"""Puts a notification on the screen, through Omarchy's sender or else notify-send."""

from html import escape

from .. import safe_io
from ..base import values
from ..base.environment import Environment
from ..base.errors import ActError
from ..base.vocabulary import GLYPH

SECONDS = 5


def send(env: Environment, headline: str, body: str) -> None:
    # Under its default app name, Omarchy's sender overrides Do Not Disturb.
    options = ["--app-name", "Hermes Harness", "-u", "normal"]
    if sender := env.program("omarchy-notification-send"):
        options += ["-g", GLYPH]
    elif not (sender := env.program("notify-send")):
        raise ActError("there is no notify-send on PATH; install libnotify")
    argv = [sender, *options, values.text(headline).replace("<", "‹"), _markup(values.text(body))]
    status, _ = safe_io.run(env, argv, SECONDS, safe_io.KIB)
    if status:
        raise ActError("a notification could not be sent; check that `notify-send test` shows one")


def _markup(body: str) -> str:
    """A body is markup, notify-send expands its backslashes, and a leading dash reads as an option."""
    escaped = escape(body, quote=False).replace("\\", "\\\\")
    return f"&#45;{escaped[1:]}" if escaped.startswith("-") else escaped
