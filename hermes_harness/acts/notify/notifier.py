"""Carries out what `rules/alerts/decision.py` decides for one status: withdraws, stores and sends."""

import sys
import time
from contextlib import ExitStack, suppress
from typing import NamedTuple

from ... import cache
from ... import presence as screen
from ...alerts.receivers import toast as toasts
from ...base.environment import Environment
from ...base.errors import ActError, SourceError
from ...base.survey import Survey
from ...navigate import terminals
from ...rules.alerts import decision
from ...rules.alerts.decision import Decision, Send
from ...rules.alerts.lifecycle import Alerts, Memory, Screen, Toast
from ...rules.alerts.notices import Mode
from ...rules.status_object import Harness
from ...store import hidden, news, notices, waking
from . import callback, spending

# After so long, in waiting for another notifier or in sending, a newer status may have come.
STALE_SECONDS = 1
GO_LOCK_SECONDS = 5


class Outcome(NamedTuple):
    waiting: int = 0  # how many notices are held back or wait their turn
    is_cut_short: bool = False  # more is due, by the newest status
    failure: str = ""  # why a toast could not be sent
    warning: str = ""  # why the alerts could not be stored anywhere
    problem: str = ""  # what is wrong with notices.json; the status has this too
    due_in: float | None = None  # the seconds after which the same status may call for more
    looks_at_screen: bool = False  # what the user does may call for more

    def wants_retry(self) -> bool:
        return bool(self.waiting or self.is_cut_short or self.failure)


class Notifier:
    def __init__(self, mode: Mode, program: str, *, sound: bool = False) -> None:
        """`program` is the path of `hermes-harness`, which a click on a toast runs."""
        self._mode = mode
        self._program = [sys.executable, *(["-I"] if sys.flags.isolated else []), program]
        self._sound = sound
        self._unstored: Memory | None = None  # for as long as no file can be written
        self._why_unstored = ""
        self._may_replace = True

    def notify(self, env: Environment, harness: Harness, *, is_newest: bool = True) -> Outcome:
        """Act on a status. One that is not the newest at hand can end alerts, but raises none."""
        with ExitStack() as stack:
            try:
                stack.enter_context(notices.locked(env, STALE_SECONDS))
            except BlockingIOError:
                return Outcome(is_cut_short=True)
            except OSError:
                pass  # no folder can be written, and a toast must go out all the same
            waking.note(env)
            asked = screen.of(env)
            decided = self._decide_and_store(env, harness, asked, is_newest=is_newest)
            callback.start(env, self._program, decided.events, sound=decided.sound)
            sent, outcome = self._send_all(env, harness, decided)
            memory = decision.after_asking(sent, decided, asked)
            if memory != sent:
                self._store(env, memory)
            spending.note(env, harness)
            has_come_back = _owed(memory) > _owed(sent)
            return outcome._replace(
                is_cut_short=outcome.is_cut_short or has_come_back,
                warning=self._warning(),
                problem=_problem_of_file(env),
                due_in=decided.due_in,
                looks_at_screen=decision.looks_at_screen(memory, harness),
            )

    def _decide_and_store(
        self, env: Environment, harness: Harness, asked: Screen, *, is_newest: bool
    ) -> Decision:
        survey = Survey(env)
        stored = notices.gather(survey)
        self._may_replace = stored.may_replace
        stored_news = news.gather(survey)
        before = (self._unstored or stored.memory)._replace(
            hidden=hidden.gather(survey).alerts(), news=stored_news.news, news_since=stored_news.since
        )

        memory = _with_provenance(before, harness)
        decided = decision.decide(memory, harness, self._mode, env.now, asked, is_newest=is_newest)
        if not self._sound:
            decided = decided._replace(
                sound=False, memory=decided.memory._replace(sounded_at=before.sounded_at)
            )
        after = decided.memory

        for alert in decided.withdraw:
            toasts.withdraw(env, alert)
        if after.hidden != before.hidden:
            _update_hidden(env, before.hidden, after.hidden)
        is_news_unchanged = (after.news, after.news_since) == (before.news, before.news_since)
        is_news_stored = is_news_unchanged or _update_news(env, after)
        if is_news_stored:
            after = decision.after_storing_news(after)
        is_in_spare = stored.problem is not None and stored.may_replace
        if (
            after._replace(hidden={}, news=[], news_since=None) != stored.memory
            or is_in_spare
            or self._unstored
        ):
            self._store(env, after)
        if after.unseen != before.unseen or (is_news_stored and after.news != before.news):
            cache.ring(env)
        return decided._replace(memory=after)

    def _send_all(self, env: Environment, harness: Harness, decided: Decision) -> tuple[Memory, Outcome]:
        outcome = Outcome(waiting=decided.waiting)
        memory = decided.memory
        stale_at = time.monotonic() + STALE_SECONDS
        for send in decided.send:
            if time.monotonic() > stale_at:
                return memory, outcome._replace(is_cut_short=not outcome.failure)
            try:
                toast = self._send(env, harness, send, memory)
            except (ActError, SourceError) as error:
                outcome = outcome._replace(failure=str(error))
            else:
                replaced = memory.alerts.get(send.notice.id)
                memory = decision.after_sending(memory, send, toast, harness, env.now)
                self._store(env, memory)
                if replaced and replaced.toast:
                    toasts.withdraw(env, replaced)
        return memory, outcome

    def _send(self, env: Environment, harness: Harness, send: Send, memory: Memory) -> Toast:
        notice = send.notice
        headline = notice.headline()
        if notice.stays:
            shown = [alert.toast for alert in memory.alerts.values() if alert.toast]
            headline = toasts.distinct(headline, {toast.headline for toast in shown if toast.stays})
        click = terminals.carried(env, [*self._program, "go", *notice.target])
        number = toasts.send(env, toasts.Message(headline, notice.body, click, notice.stays))
        server = toasts.server(env) if number else ""
        return Toast(
            headline=headline, number=number, server=server, stays=notice.stays, private=harness.private
        )

    def _store(self, env: Environment, memory: Memory) -> None:
        try:
            notices.write(env, memory, may_replace=self._may_replace)
            self._unstored = None
        except OSError as error:
            self._unstored = memory
            self._why_unstored = str(error.strerror)

    def _warning(self) -> str:
        if not self._unstored:
            return ""
        return f"what was sent cannot be stored ({self._why_unstored}), so a toast may be repeated"


def mark_seen(env: Environment, turn_id: str) -> None:
    """Take the mark off a turn that finished out of view, now that the user has gone there."""
    with suppress(OSError), notices.locked(env, GO_LOCK_SECONDS):
        stored = notices.gather(Survey(env))
        unseen = [turn for turn in stored.memory.unseen if turn != turn_id]
        notices.write(env, stored.memory._replace(unseen=unseen), may_replace=stored.may_replace)
    cache.ring(env)


def _owed(memory: Memory) -> int:
    return sum(alert.telling.owes_toast for alert in memory.alerts.values())


def _update_news(env: Environment, memory: Memory) -> bool:
    """Store the news, and keep as read what the user has read meanwhile. Return whether that worked."""

    def merged(file: news.NewsFile) -> news.NewsFile:
        read = [entry for entry in file.news if entry.read]
        entries = [entry._replace(read=entry.read or any(map(entry.repeats, read))) for entry in memory.news]
        return file._replace(since=memory.news_since, news=entries)

    with suppress(ActError, OSError):
        news.edit(env, merged)
        return True
    return False


def _problem_of_file(env: Environment) -> str:
    problem = notices.gather(Survey(env)).problem
    return f"{problem.message}. {problem.hint}" if problem else ""


def _with_provenance(memory: Memory, harness: Harness) -> Memory:
    if all(
        each.provenance and each.provenance.root
        for each in [*memory.alerts.values(), *memory.hidden.values()]
    ):
        return memory
    from ...compat import missing_sources

    return missing_sources.in_memory(memory, harness)


def _update_hidden(env: Environment, before: Alerts, after: Alerts) -> None:
    """Store what has become of the hidden alerts, but for those that the user has changed meanwhile.

    If the file cannot be read or written, they stay hidden, and the next status tries again.
    """
    with suppress(ActError, OSError), hidden.editing(env) as alerts:
        for alert_id in [each for each, alert in alerts.items() if alert == before.get(each)]:
            if alert_id in after:
                alerts[alert_id] = after[alert_id]
            else:
                del alerts[alert_id]
