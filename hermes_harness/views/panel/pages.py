"""The panel's pages, and the section of a search's matches."""

from collections import Counter
from typing import NamedTuple

from ... import board
from ...probes.state_db.search import MAX_FOUND
from ...rules.status_object import Harness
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
        "History": by_profile._replace(caveat=caveat, upper=cut(_latest(place, now))),
        "Usage": by_machine._replace(
            caveat=caveat, usage=usage.page(place.machine, now), lower=cut(costliest)
        ),
        "Jobs": by_profile._replace(caveat=caveat, upper=cut(_scheduled(place, now))),
    }


def matches(harness: Harness, now: float) -> Section:
    """Return the section for a status whose sessions are the matches of a search."""
    entries = [rows.history(each, None, now, harness.profile_note(each.profile)) for each in harness.sessions]
    is_cut = MAX_FOUND in Counter(each.profile for each in harness.sessions).values()
    remark = "" if entries else f"{words.NO_MATCH} Try fewer words, or the start of one."
    failure = next((f"{problem.message}. {problem.hint}" for problem in harness.problems), "")
    return Section(
        "Found", entries, f"the first {len(entries)}" if is_cut else str(len(entries)), failure or remark
    )


def _page(harness: Harness, choices: list[Place], what: str) -> Page:
    hints = ["1-4 pages", harness.here and "/ search", len(choices) > 1 and f"h l {what}", "? all keys"]
    labelled = [
        Choice(each.key, words.inert(words.shortened(each.label, 24)), each.is_dim()) for each in choices
    ]
    return Page(labelled, [hint(each) for each in hints if each])


def _cut(section: Section, most_rows: int) -> Section:
    left_out = words.left_out(len(section.entries) - most_rows)
    return section._replace(entries=section.entries[:most_rows], remark=left_out or section.remark)


def _latest(place: Place, now: float) -> Section:
    sessions = [each for each in place.machine.sessions if each.profile == place.profile.name]
    total = place.profile.session_count or 0
    note = f"{len(sessions)} of {total:,}" if total > len(sessions) else str(len(sessions)) if total else ""
    none = (
        "None to list. Search finds archived sessions too."
        if total
        else "No sessions yet. Press n to start one."
    )
    return Section(
        "Sessions", [rows.history(each, place.host, now) for each in sessions], note, "" if sessions else none
    )


def _scheduled(place: Place, now: float) -> Section:
    jobs = [job for job in place.machine.cron if job.profile == place.profile.name]
    remark = (
        words.jobs_note(jobs) if jobs else "No scheduled jobs. Ask Hermes for one, or run hermes cron create."
    )
    entries = [rows.job(job, place.host, now) for job in jobs]
    return Section("Scheduled jobs", entries, words.left_out(place.machine.omitted.cron), remark)
