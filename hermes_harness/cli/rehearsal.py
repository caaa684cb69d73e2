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

from .. import cache, hooks
from .. import presence as screen
from ..acts.notify import callback
from ..alerts import causes
from ..alerts.findings.items import Item
from ..alerts.receivers import toast as toasts
from ..base.environment import Environment
from ..base.errors import ActError, SourceError
from ..base.survey import Survey
from ..base.vocabulary import TEST_SESSION
from ..probes import hooks as hook_files
from ..probes import plugin, profiles
from ..rules.alerts.decision import Event
from ..rules.alerts.lifecycle import About, Alert
from ..rules.status_object import Harness
from ..status import Options, collect
from ..store import notices, outcomes

T = TypeVar("T")

STEP_SECONDS = 4
SHOWN_SECONDS = 3  # for which the toast stays up

_NO_NOTIFIER = (
    "no notifier answered; enable the widget, or run `hermes-status --watch | hermes-harness notify --sound`"
)
_ABOUT = About("approval", "test", causes.ROWS["approval", "test"].title)


class Step(NamedTuple):
    name: str
    verdict: Literal["ok", "FAILED", "skipped"]
    words: str


def steps(env: Environment) -> Iterator[Step]:
    """Yield each step as soon as it has been judged."""
    harness = _harness(env)
    yield _companion(harness)
    enabled = [profile.name for profile in harness.profiles if profile.companion == "enabled"]
    if not enabled:
        yield from (Step(name, "skipped", "it needs the companion") for name in ("wake-up", "status"))
        yield from _directly(env)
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
        yield from _by_the_notifier(env, item, alert) if item and alert else _directly(env)
        time.sleep(SHOWN_SECONDS if alert else 0)


def _companion(harness: Harness) -> Step:
    note = harness.setup
    if note is None:
        is_enabled = any(profile.companion == "enabled" for profile in harness.profiles)
        return _judged(
            "companion", is_enabled, "enabled and loaded", "run `hermes-companion install --enable`"
        )
    remedy = " Run `hermes-companion install --enable`." if note.needs_install else ""
    return Step("companion", "FAILED", f"{note.title}. {note.detail}{remedy}")


def _by_the_notifier(env: Environment, item: Item, alert: Alert) -> Iterator[Step]:
    """Judge what the running notifier has made of the alert."""
    if not alert.telling.is_raised:
        yield Step("toast", "FAILED", "notifications are off; set `notify` to `attention`")
        yield from (Step(name, "skipped", "notifications are off") for name in ("sound", "hook"))
        return
    if screen.is_quiet(env):
        yield from _silenced()
    else:
        toast = _awaited(lambda: (_alert(env, item) or alert).toast, STEP_SECONDS)
        yield _judged("toast", toast, "sent", "it could not be sent; check that `notify-send test` shows one")
        sounded_at = notices.gather(Survey(env)).memory.sounded_at
        if sounded_at >= env.now:
            yield _of_sound(_awaited_failure(env, "sound"))
        else:
            yield Step("sound", "skipped", "it is turned off, or another alert has just made one")
    yield _of_hook(env, lambda: _awaited_failure(env, "notice"))


def _directly(env: Environment) -> Iterator[Step]:
    if screen.is_quiet(env):
        yield from _silenced()
    else:
        try:
            toasts.send(env, toasts.Message(f"Hermes: {_ABOUT.title}", "This is how Hermes calls you back."))
            yield Step("toast", "ok", "sent")
        except (ActError, SourceError) as error:
            yield Step("toast", "FAILED", str(error))
        yield _of_sound(hooks.play(env))
    fields = callback.fields_of(Event("raised", "test", _ABOUT, "")) | {"away": screen.is_away(env)}
    yield _of_hook(env, lambda: hooks.run(env, "notice", fields))


def _silenced() -> Iterator[Step]:
    yield Step("toast", "FAILED", "Do Not Disturb is on; turn it off to see alerts")
    yield Step("sound", "skipped", "Do Not Disturb is on")


def _of_sound(failure: str) -> Step:
    return _judged("sound", not failure, "played", failure)


def _of_hook(env: Environment, run: Callable[[], str]) -> Step:
    path = env.shorten(hook_files.path(env, "notice"))
    if not hook_files.exists(env, "notice"):
        return Step("hook", "skipped", f"there is no {path}")
    failure = run()
    return _judged("hook", not failure, "it ran", f"{path} {failure}")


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
    return collect(Survey(Environment(env.variables)), Options(skip_nodes=True, sums=False)).harness


def _test_item(env: Environment) -> Item | None:
    return next((item for item in _harness(env).all_items() if item.cause == "test" and not item.host), None)


def _alert(env: Environment, item: Item | None) -> Alert | None:
    return notices.gather(Survey(env)).memory.alerts.get(item.id if item else "")


def _awaited_failure(env: Environment, name: str) -> str:
    """Return why the notifier's run of the sound or the hook has failed, or ""."""

    def latest() -> outcomes.Outcome | None:
        outcome = outcomes.gather(Survey(env)).get(name)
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


def print_steps(env: Environment) -> list[str]:
    """Print each step as it is judged, and return the names of those that failed."""
    failed = []
    for step in steps(env):
        print(f"{step.verdict:8}{step.name}: {step.words}", flush=True)
        failed += [step.name] if step.verdict == "FAILED" else []
    return failed
