"""Converts the files of releases 1.0 to 1.2 into the JSON of today's.

Each function adds one file's content to a document. `store.py` calls them in the order of their table, and
takes a file for damaged if its function fails or gives a document that does not load.
"""

from typing import Any

from ..base import values
from ..base.vocabulary import NO_COMPANION_ID, NOT_ENABLED_ID
from ..rules import sources

Json = dict[str, Any]

# The sources in its profile that an alert of 1.0 or 1.1 may have come from, by the kind in its id.
_TOPICS = {
    "approval": [],
    "question": [],
    "turn": ["sessions"],
    "gateway": ["gateway"],
    "platform": ["platforms"],
    "cron": ["jobs"],
    "kanban": [],
}


def _add_notices(document: Json, file: Json) -> None:
    for alert_id, since in file["sent"].items():
        alert = _alert(document, alert_id, since, file.get("provenance", {}).get(alert_id))
        # Release 1.1 knew neither a reminder nor a hook.
        telling = file.get("tellings", {}).get(alert_id, {"isReminded": True})
        alert["told"] = _deliveries(telling, file["shown"].get(alert_id))
        alert["isAway"] = telling.get("isAway", False)
        alert["isListed"] = telling.get("owesNews", False)
        alert["isUnseen"] = alert_id.removeprefix("finished:") in file["unseen"]
        if about := telling.get("about"):
            alert |= {"cause": about["cause"], "title": about["title"], "subject": about}
    document["turnsAt"] = {"toast": file["toasts"]}


def _add_hidden(document: Json, file: Json) -> None:
    for alert_id, moment in file["hidden"].items():
        _alert(document, alert_id, moment, file.get("provenance", {}).get(alert_id))["hiddenAt"] = moment
    document["takenOver"] = list(file["takenOver"])


def _add_widget(document: Json, file: Json) -> None:
    """Add what release 1.0's widget kept, less what a later release has taken over."""
    if not document["alerts"]:
        for alert_id in file.get("notified", []):
            _alert(document, alert_id, 0)
    # That widget offered the companion once, and then no more.
    offer = [NO_COMPANION_ID] if file.get("companionMentioned") else []
    for alert_id in file.get("hidden", []) + offer:
        if alert_id not in document.get("takenOver", []):
            _alert(document, alert_id, 0)["hiddenAt"] = 0


def _add_news(document: Json, file: Json) -> None:
    for entry in reversed(file["news"]):
        at = values.epoch(entry["at"])
        alert = _alert(document, entry["id"], at)
        alert |= entry | {
            "subject": entry,
            "at": at,
            "readAt": at if entry["read"] else None,
            "isListed": True,
        }
    document["newsSince"] = file["since"]


ALERTS = {
    "notices": _add_notices,
    "hidden": _add_hidden,
    "widget": _add_widget,
    "news": _add_news,
    "visits": lambda document, file: document.update(skipUntil=file["skipUntil"]),
    "outcomes": lambda document, file: document.update(outcomes=file["outcomes"]),
}


def _deliveries(telling: Json, toast: Json | None) -> Json:
    done = 2 if telling.get("isReminded") else 1
    told: Json = {}
    if telling.get("isRaised"):
        told["toast"] = {"round": 0 if telling["owesToast"] else done}
        told["sound"] = {"round": 0 if telling["owesSound"] else done}
        told["hook"] = {"round": done, "isOpen": True}
    if toast:
        told["toast"] = told.get("toast", {"round": done}) | {"isOpen": True, "toast": toast}
    return told


def _alert(document: Json, alert_id: str, since: float | None, provenance: Json | None = None) -> Json:
    """Return the document's alert with that id. A new one has what its id tells, until a status renews it."""
    alerts: list[Json] = document["alerts"]
    if known := next((alert for alert in alerts if alert["id"] == alert_id), None):
        return known
    host, own_id = None, alert_id
    if alert_id.startswith("host:"):
        host, _, own_id = alert_id.removeprefix("host:").partition(":")
    first, _, rest = own_id.partition(":")
    if first in _TOPICS:
        kind, cause = first, None
    elif first == "companion":
        kind, cause = "setup", "offer" if own_id in (NO_COMPANION_ID, NOT_ENABLED_ID) else "note"
    else:
        kind, cause = "news", first
    if not (provenance and provenance["root"]):
        provenance = {
            "root": None,
            "sources": sources.on_host(host, _likely_sources(kind, rest.partition(":")[0])),
        }
    is_of_a_host = host is not None or (cause == "budget" and not alert_id.endswith(":"))
    alert = {
        "id": alert_id,
        "kind": kind,
        "cause": cause,
        "title": "",
        "since": since,
        "subject": {"host": host},
        "weighedBy": ["widget", "notify"],
    }
    alerts.append(alert | provenance | ({"root": None} if is_of_a_host else {}))
    return alerts[-1]


def _likely_sources(kind: str, profile: str) -> list[str]:
    keys = sources.in_profile(profile, *_TOPICS[kind]) if kind in _TOPICS else []
    if kind in ("approval", "question", "turn"):
        keys += [sources.COMPANION_FOLDER, sources.COMPANION_FILES]
    if kind == "kanban":
        keys += [sources.BOARD_LIST, sources.key("board", "default")]
    return [*keys, sources.SETUP] if kind == "setup" else keys
