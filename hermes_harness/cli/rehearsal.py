"""`hermes-harness test`: sends a harmless alert the whole way, and gives a verdict on each step.

It loads the installed companion as Hermes would, and fires the hook of an approval. The running notifier then
does the rest, as for a real one. Where a step fails, the later ones are tried directly.
"""

import importlib.util
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple, TypeVar

from .. import cache, hooks, presence
from ..alerts import causes, ledger
from ..alerts.alert import Alert, Outcome
from ..alerts.causes import ReceiverName
from ..alerts.letters import Letter
from ..alerts.notifier import is_observing
from ..alerts.phone import settings
from ..alerts.receivers import RECEIVERS, toast
from ..base.environment import Environment
from ..base.errors import ActError, SourceError
from ..base.survey import Survey
from ..base.vocabulary import TEST_SESSION
from ..probes import plugin, profiles
from ..rules.status_object import Harness, Item
from ..status import for_an_act

T = TypeVar("T")

STEP_SECONDS = 4
SHOWN_SECONDS = 3  # for which the toast stays up

_NO_NOTIFIER = (
    "no notifier answered; enable the widget, or run `hermes-status --watch | hermes-harness notify --sound`"
)


class Step(NamedTuple):
    name: str
    verdict: Literal["ok", "FAILED", "skipped"]
    words: str


def steps(env: Environment, *, is_setup: bool = False) -> Iterator[Step]:
    """Yield each step as soon as it has been judged."""
    harness = _harness(env)
    yield _companion(harness, is_setup=is_setup)
    enabled = [profile.name for profile in harness.profiles if profile.companion == "enabled"]
    if not enabled:
        yield from (Step(name, "skipped", "it needs the companion") for name in ("wake-up", "status"))
        yield from _of_receivers(env, None)
        return
    cache.ring(env)  # a view that has not yet seen the companion's wake-up file finds it at its next poll
    time.sleep(0.5)
    with _asking(profiles.folder(env, enabled[0])):
        item = _awaited(lambda: _test_item(env), STEP_SECONDS)
        alert = _awaited(lambda: _alert(env, item), STEP_SECONDS) if item else None
        yield _judged("wake-up", alert, "a notifier answered at once", _NO_NOTIFIER)
        yield _judged(
            "status", item, "the alert was in it", "it lacked the alert; run `hermes-status --doctor`"
        )
        yield from _of_receivers(env, alert)
        time.sleep(SHOWN_SECONDS if alert else 0)


def _companion(harness: Harness, *, is_setup: bool) -> Step:
    note = harness.setup
    if note is None:
        is_enabled = any(profile.companion == "enabled" for profile in harness.profiles)
        return _judged(
            "companion", is_enabled, "enabled and loaded", "run `hermes-companion install --enable`"
        )
    if is_setup and not note.needs_install:  # the setup has just said what to restart
        return Step("companion", "ok", "enabled; an open Hermes loads it when it is restarted")
    remedy = " Run `hermes-companion install --enable`." if note.needs_install else ""
    return Step("companion", "FAILED", f"{note.title}. {note.detail}{remedy}")


def _of_receivers(env: Environment, alert: Alert | None) -> Iterator[Step]:
    """Judge what the running notifier has made of the alert. With no alert, try each receiver directly."""
    if alert and not alert.told:
        yield Step("toast", "FAILED", "notifications are off; set `notify` to `attention`")
        yield from (
            Step(name, "skipped", "notifications are off") for name in ("sound", "hook", "presence", "phone")
        )
        return

    def failure_of(receiver: ReceiverName) -> str:
        return _awaited_failure(env, receiver) if alert else _direct_failure(env, receiver)

    if presence.is_quiet(env):
        yield Step("toast", "FAILED", "Do Not Disturb is on; turn it off to see alerts")
        yield Step("sound", "skipped", "Do Not Disturb is on")
    else:
        failure = failure_of("toast")
        yield _judged("toast", not failure, "sent", failure)
        if alert and not _has_sound(alert):
            yield Step("sound", "skipped", "it is turned off, or another alert has just made one")
        else:
            failure = failure_of("sound")
            yield _judged("sound", not failure, "played", failure)
    path = env.shorten(hooks.path(env, "notice"))
    if hooks.exists(env, "notice"):
        failure = failure_of("hook")
        yield _judged("hook", not failure, "it ran", f"{path} {failure}")
    else:
        yield Step("hook", "skipped", f"there is no {path}")
    phone = settings.gather(Survey(env))
    yield _presence(env, has_phone=phone.value is not None)
    if phone.problem:
        yield Step("phone", "FAILED", f"{phone.problem.message}. {phone.problem.hint}")
    elif phone.value:
        failure = failure_of("phone")
        yield _judged("phone", not failure, "the server has taken the push", failure)
    else:
        yield Step("phone", "skipped", "none is set up, so no push will come; run `hermes-harness phone`")


def _presence(env: Environment, *, has_phone: bool) -> Step:
    """Judge whether the user's leaving would be noticed."""
    observer = ledger.STORE.read(Survey(env)).observer
    if observer and is_observing(observer):
        return Step("presence", "ok", "the widget observes input")
    if not has_phone and hooks.exists(env, "notice") and presence.stays_awake(env):
        remedy = "enable the widget, or run `hermes-harness phone`"
        return Step(
            "presence", "FAILED", f"under stay-awake, the hook is not told that you have left; {remedy}"
        )
    return Step("presence", "skipped", "input is not observed without the widget, so no alert counts as seen")


def _has_sound(alert: Alert) -> bool:
    delivery = alert.told.get("sound")
    return delivery is not None and bool(delivery.tried_at or not delivery.round)


def _direct_failure(env: Environment, receiver: ReceiverName) -> str:
    title = causes.ROWS["approval", "test"].title
    alert = Alert("test", "approval", "test", title, env.now, note="This is how Hermes calls you back.")
    letter = Letter(receiver, "raised", [alert], f"Hermes: {title}", private=False, at=env.now)
    try:
        if receiver == "toast":  # nobody would take down one that stays
            toast.send(env, toast.Message(letter.headline, toast.body_of(letter)))
            return ""
        return RECEIVERS[receiver](env, letter, presence.of(env)).failure
    except (ActError, SourceError) as error:
        return str(error)


def _judged(name: str, evidence: object, success: str, remedy: str) -> Step:
    return Step(name, "ok", success) if evidence else Step(name, "FAILED", remedy)


@contextmanager
def _asking(home: str) -> Iterator[None]:
    """Keep an approval open in the companion that is installed in this home."""
    folder = plugin.folder(home)
    spec = importlib.util.spec_from_file_location(
        "_companion", f"{folder}/__init__.py", submodule_search_locations=[folder]
    )
    fire: dict[str, Callable[..., None]] = {}
    try:
        if not (spec and spec.loader):
            raise ImportError(folder)
        sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        module.register(SimpleNamespace(register_hook=fire.__setitem__))
    except Exception as error:
        raise ActError("the companion cannot be loaded; run `hermes-companion install`") from error
    event: dict[str, Any] = {"session_key": TEST_SESSION, "tool_call_id": "test", "platform": "test"}
    fire["pre_approval_request"](**event)
    try:
        yield
    finally:
        fire["post_approval_response"](**event, choice="once")


def _harness(env: Environment) -> Harness:
    return for_an_act(Environment(env.variables)).harness


def _test_item(env: Environment) -> Item | None:
    return next((item for item in _harness(env).all_items() if item.cause == "test" and not item.host), None)


def _alert(env: Environment, item: Item | None) -> Alert | None:
    alerts = ledger.STORE.read(Survey(env)).alerts
    return next((alert for alert in alerts if item and alert.id == item.id), None)


def _awaited_failure(env: Environment, receiver: ReceiverName) -> str:
    """Return why the notifier's send to a receiver has failed, or ""."""

    def latest() -> Outcome | None:
        outcome = ledger.STORE.read(Survey(env)).outcomes.get("notice" if receiver == "hook" else receiver)
        return outcome if outcome and outcome.ran_at >= env.now else None

    outcome = _awaited(latest, hooks.SECONDS + STEP_SECONDS)
    if outcome is None:
        return "was not run; see `hermes-status --doctor`"
    return outcome.failure if outcome.has_failed() else ""


def _awaited(look: Callable[[], T | None], seconds: float) -> T | None:
    deadline = time.monotonic() + seconds
    while (found := look()) is None and time.monotonic() < deadline:
        time.sleep(0.1)
    return found


def print_steps(env: Environment, *, is_setup: bool = False) -> list[str]:
    """Print each step as it is judged, and return the names of those that failed."""
    failed = []
    for step in steps(env, is_setup=is_setup):
        print(f"{step.verdict:8}{step.name}: {step.words}", flush=True)
        failed += [step.name] if step.verdict == "FAILED" else []
    return failed
