"""Gives what a status shows of the stored alerts: what is hidden, the news, and the turns that are unseen."""

from typing import NamedTuple

from ..base import values
from ..rules.status_object import News
from .alert import Alert

MAX_NEWS = 100
MAX_AGE_SECONDS = 7 * 24 * 3600


class Listing(NamedTuple):
    hidden: set[str]  # ids
    news: list[News]  # the newest first
    unseen: set[str]  # the ids of turns


def of(alerts: list[Alert], root: str | None, now: float) -> Listing:
    still_open = [alert for alert in alerts if alert.ended_at is None and alert.belongs_to(root)]
    marked = [alert for alert in still_open if alert.is_mark() and alert.is_unread()]
    recent = [alert for alert in kept_news(alerts) if now - alert.began() < MAX_AGE_SECONDS]
    return Listing(
        hidden={alert.id for alert in still_open if alert.hidden_at is not None},
        news=[_as_news(alert) for alert in sorted(recent, key=Alert.began, reverse=True)],
        unseen={alert.id.removeprefix("finished:") for alert in marked},
    )


def kept_news(alerts: list[Alert]) -> list[Alert]:
    """Return the news that there is room for. What has been read makes room first."""
    listed = [alert for alert in alerts if alert.is_listed and values.epoch(alert.at)]
    return sorted(listed, key=lambda alert: (alert.done_at() is not None, -alert.began()))[:MAX_NEWS]


def _as_news(alert: Alert) -> News:
    entry = News(
        id=alert.id,
        cause=alert.cause or "",
        title=alert.title,
        detail=alert.detail,
        at=values.iso(alert.at),
        action=alert.action,
        read=alert.done_at() is not None,
        destination=alert.destination,
        project=alert.project,
        branch=alert.branch,
        **alert.subject._asdict(),
    )
    # The file may have been edited, and no view escapes control characters.
    return News._make(values.text(field) if isinstance(field, str) else field for field in entry)
