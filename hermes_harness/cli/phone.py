"""`hermes-harness phone`: sets the phone up, and sends it a test push."""

import re
import secrets
import sys
import time
from contextlib import suppress
from urllib.parse import urlsplit

from .. import cache, own_files, safe_io
from ..alerts import ledger
from ..alerts.letters import LIMITS
from ..alerts.phone import ntfy, settings
from ..alerts.phone.settings import Phone
from ..base.environment import Environment
from ..base.errors import ActError, UsageError
from ..base.survey import Survey

DEFAULT_SERVER = "https://ntfy.sh"

_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none that can be taken for another
_ON_ANDROID = """\
1. Install the app ntfy, and subscribe to that topic on that server. If there is a code above, scan it.
2. In the app, switch on "Instant delivery", or pushes can be hours late.
3. To hear it under Do Not Disturb, let the app's high priority through in Android's settings."""
_ON_AN_IPHONE = """\
1. Install the app ntfy, and subscribe by typing that topic, and that server if it is your own.
2. Allow its notifications, also in any Focus that you use."""
_OWN_SERVER_ON_AN_IPHONE = "3. Set `upstream-base-url` on your server, or pushes are late."


def forget(env: Environment) -> None:
    _cancel_what_waits(env)
    own_files.delete(settings.path(env))
    cache.ring(env)
    print("The phone is off.")


def set_up(env: Environment, server: str | None, *, titles: bool, iphone: bool) -> None:
    """Store the settings once the server has taken a push with them, and say how to subscribe."""
    phone = _wanted(env, None if server is None else _checked(server), titles=titles, iphone=iphone)
    phone = phone._replace(can_cancel=not phone.iphone and _can_cancel(env, phone))
    _push(env, phone)
    _cancel_what_waits(env, unless_on=phone.server)
    settings.write(env, phone)
    ledger.note_outcome(env, "phone", "")
    cache.ring(env)
    print(_instructions(env, phone))
    if sys.stdin.isatty():
        print("Press Enter once you have subscribed, for a test push. ", end="", flush=True)
        sys.stdin.readline()
        _push(env, phone)
    print("A test push has been sent.")


def _cancel_what_waits(env: Environment, unless_on: str = "") -> None:
    """Cancel a message of silence on the stored server, since nothing would put it off there any more."""
    phone = settings.of(env)
    if phone is None or phone.server == unless_on:
        return
    for alert in ledger.STORE.read(Survey(env)).alerts:
        if alert.waits_on_server() and "phone" in alert.told:
            with suppress(ActError):
                for push_id in alert.told["phone"].pushes:
                    ntfy.cancel(env, phone, push_id)


def _checked(server: str) -> str:
    if not re.fullmatch(settings.SERVER, server := server.rstrip("/")):
        raise UsageError(f"--server takes http:// or https://, a host and no path, as in {DEFAULT_SERVER}")
    return server


def _wanted(env: Environment, server: str | None, *, titles: bool, iphone: bool) -> Phone:
    """Return the stored settings with these changes. A token goes to no other server than its own."""
    reading = settings.gather(Survey(env))
    if reading.problem:
        raise ActError(f"{reading.problem.message}. {reading.problem.hint}")
    stored = reading.value or Phone(1, DEFAULT_SERVER, _new_topic())
    server = server or stored.server
    token = env.variables.get("NTFY_TOKEN", "").strip() or (stored.token if server == stored.server else "")
    if not re.fullmatch(settings.TOKEN, token):
        raise ActError("NTFY_TOKEN is not a token; set it to one from `ntfy token add`, or unset it")
    return stored._replace(server=server, token=token, titles=titles, iphone=iphone or _is_iphone(stored))


def _new_topic() -> str:
    groups = ["".join(secrets.choice(_LETTERS) for _ in range(5)) for _ in range(4)]
    return "-".join(["hermes", *groups])


def _is_iphone(stored: Phone) -> bool:
    if not sys.stdin.isatty():
        return stored.iphone
    print(f"Is your phone an iPhone? [{'Y/n' if stored.iphone else 'y/N'}] ", end="", flush=True)
    answer = sys.stdin.readline().strip().lower()
    return answer.startswith("y") if answer else stored.iphone


def _can_cancel(env: Environment, phone: Phone) -> bool:
    """Return whether the server keeps a message for later, and drops it when told to."""
    push_id = f"setup-{secrets.token_hex(4)}"
    try:
        ntfy.post(env, phone, push_id, message="A test of the setup. Ignore it.", priority=1, delay="1m")
    except ntfy.RefusedError:
        return False
    with suppress(ActError):
        time.sleep(LIMITS["phone"].gap)
        try:
            was_kept = ntfy.is_kept(env, phone, push_id)
        finally:
            ntfy.cancel(env, phone, push_id)
        time.sleep(LIMITS["phone"].gap)
        return was_kept and not ntfy.is_kept(env, phone, push_id)
    return False


def _push(env: Environment, phone: Phone) -> None:
    message = "This is how Hermes calls you back."
    ntfy.post(
        env, phone, f"test-{secrets.token_hex(4)}", title="Hermes: Test push", message=message, priority=4
    )


def _instructions(env: Environment, phone: Phone) -> str:
    steps = _ON_AN_IPHONE if phone.iphone else _ON_ANDROID
    if phone.iphone and phone.server != DEFAULT_SERVER:
        steps += f"\n{_OWN_SERVER_ON_AN_IPHONE}"
    paragraphs = [
        f"Your topic, which anyone who knows it can read:\n{phone.server}/{phone.topic}",
        "" if phone.iphone else _code(env, phone),
        steps,
        "A push names the session or the job, unless privacy is on."
        if phone.titles
        else "A push has none of your words. To name the session or the job, run this with --titles.",
    ]
    if not phone.iphone and not phone.can_cancel:
        paragraphs.append(
            "This server cannot cancel a message, so it will not report a machine that falls silent."
        )
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _code(env: Environment, phone: Phone) -> str:
    """Return a QR code that subscribes on Android, or "" where there is no qrencode."""
    program, address = env.program("qrencode"), urlsplit(phone.server)
    if program is None:
        return ""
    secure = "" if address.scheme == "https" else "&secure=false"
    link = f"ntfy://{address.netloc}/{phone.topic}?display=Hermes{secure}"
    failed, code = safe_io.run(
        env, [program, "-t", "ANSIUTF8", "-m", "2"], 5, safe_io.MIB, data=link.encode()
    )
    return "" if failed else code.decode(errors="replace").rstrip("\n")
