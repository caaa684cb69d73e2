"""The panel's pages, and the section of a search's matches."""

from datetime import date
from itertools import groupby
from typing import NamedTuple

from ... import board
from ...rules.status_object import Harness
from ...search import Found
from .. import words
from . import facts, places, rows, usage
from . import now as now_page
from .facts import Fact
from .places import Place, View
from .rows import Row, hint
from .usage import Usage


class Section(NamedTuple):
    title: str  # "" for no heading
    entries: list[Row]
    note: str = ""  # beside its title
    remark: str = ""  # under its rows


class Choice(NamedTuple):
    key: str
    label: str
    dim: bool


class Page(NamedTuple):
    choices: list[Choice]  # the places that h and l switch between
    hints: list[str]  # for the footer, while the row under the cursor has none
    caveat: str = ""
    older_of: str = ""  # the profile whose older sessions follow as the user scrolls
    upper: list[Section] = []
    facts: list[Fact] = []
    usage: Usage | None = None
    lower: list[Section] = []


def every(view: View, place: Place, lines: list[board.Line], most_rows: int) -> dict[str, Page]:
    """Return each page by its name, with at most so many rows in a section."""
    harness, now = view.status.harness, view.now

    def cut(*sections: Section) -> list[Section]:
        return [_cut(section, most_rows) for section in sections if section.entries or section.remark]

    left_out = words.left_out(board.items_left_out(harness))
    upper = cut(Section("", now_page.of_board(harness, lines, now), remark=left_out))
    lower = cut(
        Section("Could not read", rows.problems(harness), words.left_out(harness.omitted.problems)),
        Section("", now_page.phone_offer(harness) + now_page.put_away(harness)),
    )
    if not places.is_present(harness):
        return {"Now": Page([], [], upper=upper, lower=lower)}
    by_profile = _page(harness, places.every(harness), "profile")
    by_machine = _page(harness, places.machines(harness, place), "machine")
    caveat = ""
    if place.host and place.is_dim():
        caveat = f"{facts.host_state(place.host, now)}. This is what {place.host.name} last reported."
    costliest = Section(words.COSTLIEST, rows.costliest(place.machine.usage.month, place.host))
    return {
        "Now": by_profile._replace(upper=upper, facts=facts.of(view, place), lower=lower),
        "History": by_profile._replace(
            caveat=caveat,
            upper=_latest(place, now, most_rows),
            older_of="" if place.host else place.profile.name,
        ),
        "Usage": by_machine._replace(
            caveat=caveat, usage=usage.page(place.machine, now), lower=cut(costliest)
        ),
        "Jobs": by_profile._replace(caveat=caveat, upper=cut(_scheduled(place, now))),
    }


def matches(found: Found, now: float) -> Section:
    """Return the section of a search's matches."""
    harness = found.harness
    entries = [rows.history(each, None, now, harness.profile_note(each.profile)) for each in harness.sessions]
    remark = "" if entries else f"{words.NO_MATCH} Try fewer words, or the start of one."
    note = f"the first {len(entries)}" if found.has_more else str(len(entries))
    return Section("Found", entries, note, _failure(harness) or remark)


def older(harness: Harness, now: float) -> list[Section]:
    """Return History's sections for what a search with no word has found."""
    days = _by_day([rows.history(each, None, now) for each in harness.sessions], now)
    return [*days, Section("", [], remark=_failure(harness))] if harness.problems else days


def _failure(harness: Harness) -> str:
    return next((problem.with_hint() for problem in harness.problems), "")


def _page(harness: Harness, choices: list[Place], what: str) -> Page:
    hints = ["1-4 pages", harness.here and "/ search", len(choices) > 1 and f"h l {what}", "? all keys"]
    labelled = [
        Choice(each.key, words.inert(words.shortened(each.label, 24)), each.is_dim()) for each in choices
    ]
    return Page(labelled, [hint(each) for each in hints if each])


def _cut(section: Section, most_rows: int) -> Section:
    left_out = words.left_out(len(section.entries) - most_rows)
    return section._replace(entries=section.entries[:most_rows], remark=left_out or section.remark)


def _latest(place: Place, now: float, most_rows: int) -> list[Section]:
    sessions = [each for each in place.machine.sessions if each.profile == place.profile.name][:most_rows]
    total = place.profile.session_count or 0
    if not sessions:
        none = "No sessions yet. Press n to start one."
        return [
            Section(
                "Sessions", [], remark="None to list. Search finds archived sessions too." if total else none
            )
        ]
    first, *rest = _by_day([rows.history(each, place.host, now) for each in sessions], now)
    return [first._replace(note=f"all time: {total:,}" if total else ""), *rest]


def _by_day(entries: list[Row], now: float) -> list[Section]:
    latest_first = sorted(entries, key=lambda row: row.at, reverse=True)
    return [Section(day, list(own)) for day, own in groupby(latest_first, lambda row: _day(row.at, now))]


def _day(at: float, now: float) -> str:
    """Return a heading such as "Today" or "Fri, Dec 25"."""
    day, today = date.fromtimestamp(min(at, now)), date.fromtimestamp(now)
    named = f"{day:%a, %b %-d}" if day.year == today.year else f"{day:%a, %b %-d, %Y}"
    return {0: "Today", 1: "Yesterday"}.get((today - day).days, named) if at else "Undated"


def _scheduled(place: Place, now: float) -> Section:
    jobs = [job for job in place.machine.cron if job.profile == place.profile.name]
    remark = (
        words.jobs_note(jobs) if jobs else "No scheduled jobs. Ask Hermes for one, or run hermes cron create."
    )
    entries = [rows.job(job, place.host, now) for job in jobs]
    return Section("Scheduled jobs", entries, words.left_out(place.machine.omitted.cron), remark)
