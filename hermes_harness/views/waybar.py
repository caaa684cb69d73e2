"""Renders the status as one line for a Waybar custom module with `"return-type": "json"`."""

import json
from collections import Counter
from html import escape

from .. import board
from ..base.vocabulary import GLYPH
from ..rules.status_object import Harness, Host, News, Status
from . import words

MAX_ROWS = 8
MAX_LINE = 100
NEWS_MARK = "•"


def render(status: Status) -> str:
    harness = status.harness
    items = words.items(harness)
    left_out = words.left_out(harness.item_count() - (MAX_ROWS - 1))
    usage = [f"Today: {words.today(harness)}", f"Month: {words.month(harness)}"]
    sections = [
        [f"Hermes: {words.headline(harness)}", *_unwatched(harness)],
        [words.what_to_do_if_missing(harness)] if harness.state == "missing" else [],
        [words.item(item) for item in items[: MAX_ROWS - 1]] + ([left_out] if left_out else []),
        [f"{words.NEWS}:", *map(words.item, harness.unread_news())] if harness.unread else [],
        [f"{row.title}  ({words.session_note(harness, row)})" for row in words.recent_sessions(harness)],
        usage if harness.here else [],
        *map(_host_lines, harness.hosts),
        [problem.message for problem in harness.problems],
        [f"On {host.name}: {problem.message}" for host in harness.hosts for problem in host.problems],
    ]
    tooltip = "\n\n".join(
        "\n".join(words.shortened(row, MAX_LINE) for row in rows[:MAX_ROWS]) for rows in sections if rows
    )
    has_news = any(isinstance(mark, News) for line in board.lines(harness) for mark in line.marks)
    module = {
        "text": (f"{GLYPH} {harness.item_count()}" if items else GLYPH)
        + (f" {NEWS_MARK}" if has_news else ""),
        "alt": harness.state,
        "class": harness.state,
        "tooltip": escape(tooltip, quote=False),  # Waybar reads it as markup
    }
    return json.dumps(module)


def _unwatched(machine: Harness | Host) -> list[str]:
    note = words.unwatched_note(machine)
    return [f"{note.title}. {note.detail}"] if note else []


def _host_lines(host: Host) -> list[str]:
    if not host.fresh:
        return [words.host(host)]
    gateways = dict.fromkeys(words.gateway(profile.gateway) for profile in host.profiles)
    jobs = Counter(job.health for job in host.cron)
    lines = [
        words.host(host),
        *_unwatched(host),
        f"Gateway: {', '.join(gateways)}",
        f"Today: {words.today(host)}",
    ]
    if jobs:
        lines.append(f"Jobs: {', '.join(f'{count} {health}' for health, count in jobs.items())}")
    return lines + [f"{row.title}  ({words.session_note(host, row)})" for row in words.recent_sessions(host)]
