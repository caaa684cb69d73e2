"""alerts.json, and what the user does to it: hiding, reading and visiting."""

from collections.abc import Callable, Collection

from .. import cache, store
from ..base.environment import Environment
from ..base.errors import ActError
from ..base.survey import Survey
from ..migrate import files
from ..rules.status_object import Harness
from . import listing, raising
from .alert import Alert, Ledger

STORE = store.Store("alerts", Ledger(), files.ALERTS)


def gather(survey: Survey) -> Ledger:
    store.gather_damaged(survey)
    return STORE.read(survey)


def trouble(env: Environment) -> str:
    """Return what is wrong with the stored files, and the remedy; "" if nothing is."""
    survey = Survey(env)
    gather(survey)
    return next((problem.with_hint() for problem in survey.problems()), "")


def hide(env: Environment, item_id: str, harness: Harness) -> None:
    """Hide an item or a note on the setup, until its alert has ended."""
    shown = [*raising.of_status(harness), raising.phone_offer(harness)]
    raised = {alert.id: alert for alert in shown if alert.kind != "news"}
    if item_id not in raised:
        raise ActError(f"no item has the id {item_id!r}; `hermes-status --format text` shows the ids")

    def is_it(alert: Alert) -> bool:
        return alert.id == item_id and alert.ended_at is None and alert.belongs_to(harness.root)

    def hidden(alerts: list[Alert]) -> list[Alert]:
        alerts = alerts if any(map(is_it, alerts)) else [*alerts, raised[item_id]]
        return [alert._replace(hidden_at=env.now) if is_it(alert) else alert for alert in alerts]

    _edit(env, hidden)


def unhide(env: Environment, item_id: str | None) -> None:
    """Show an item again, or all of them."""
    _edit_each(env, lambda alert: alert.kind != "news" and item_id in (None, alert.id), hidden_at=None)


def read(env: Environment, ids: Collection[str] = ()) -> None:
    """Mark these pieces of news and finished turns as read. With no id, mark all."""
    _edit_each(env, lambda alert: alert.is_unread() and (alert.id in ids or not ids), read_at=env.now)
    _report_unknown(env, ids)


def unread(env: Environment, ids: Collection[str]) -> None:
    """Undo `read`. The user knows of this news, so nobody is told of it again."""

    def has_been_read(alert: Alert) -> bool:
        return alert.id in ids and (alert.is_listed or alert.is_mark()) and alert.read_at is not None

    _edit_each(env, has_been_read, read_at=None, hidden_at=env.now)
    _report_unknown(env, ids)


def note_opening(env: Environment, alert_id: str) -> None:
    """Note that `go` has done the action of an item or of news."""

    def is_read(alert: Alert) -> bool:
        return alert.id == alert_id and alert.is_unread() and "opening" in alert.row().read_by

    _edit_each(env, is_read, read_at=env.now)


def note_arrival(env: Environment, host: str | None, session_id: str | None) -> None:
    """Note that `go` has led to a session."""

    def arrived(alert: Alert) -> Alert:
        if session_id is None or (alert.subject.host, alert.subject.session_id) != (host, session_id):
            return alert
        if alert.cause == "missed" and alert.ended_at is None:  # there is nothing left to do but to know
            return alert._replace(hidden_at=alert.hidden_at or env.now)
        is_read = alert.is_unread() and "going there" in alert.row().read_by
        return alert._replace(read_at=env.now) if is_read else alert

    _edit(env, lambda alerts: [arrived(alert) for alert in alerts])


def note_outcome(env: Environment, name: str, failure: str) -> None:
    STORE.edit(env, lambda ledger: ledger.with_outcome(name, failure, env.now))


def forget_news(env: Environment, host: str) -> None:
    _edit_each(env, lambda alert: alert.subject.host == host, is_listed=False)


def _report_unknown(env: Environment, ids: Collection[str]) -> None:
    """Raise ActError if one of the ids is neither news nor the mark of a turn."""
    alerts = STORE.read(Survey(env)).alerts
    known = {alert.id for alert in [*listing.kept_news(alerts), *filter(Alert.is_mark, alerts)]}
    for news_id in ids:
        if news_id not in known:
            remedy = trouble(env) or "`hermes-status --format text` shows the ids"
            raise ActError(f"no news has the id {news_id!r}; {remedy}")


def _edit_each(env: Environment, matches: Callable[[Alert], bool], **changes: object) -> None:
    def changed(alert: Alert) -> Alert:
        return alert._replace(**changes) if matches(alert) else alert  # type: ignore[arg-type]

    _edit(env, lambda alerts: [changed(alert) for alert in alerts])


def _edit(env: Environment, change: Callable[[list[Alert]], list[Alert]]) -> None:
    """Change the alerts, and make the views poll. Raises ActError if that cannot be stored."""
    if not STORE.edit(env, lambda ledger: ledger._replace(alerts=change(ledger.alerts))):
        raise ActError(trouble(env))
    cache.ring(env)
