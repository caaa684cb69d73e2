"""Renders the status as a frame: all that the bar icon and the panel show, in finished words."""

from typing import NamedTuple

from ... import board
from ...base.vocabulary import State
from ...base.words import joined
from ...rules.status_object import Harness, Host, Item, News
from .. import words
from . import pages, places
from .pages import Page
from .places import View
from .rows import GLYPHS, Row, enter

__all__ = ["Frame", "View", "frame"]

TOOLTIP_ROWS = 4
TOOLTIP_WIDTH = 72

_HOW_TO_INSTALL = (
    "Install Hermes Agent from Omarchy's menu, under Install > AI. "
    "If it is not there, see github.com/NousResearch/hermes-agent.\n\n"
    "For a Hermes on another machine, see docs/hosts.md in this plugin."
)


class Frame(NamedTuple):
    at: float  # the time of the status
    private: bool
    state: State  # as the icon shows it: trouble comes before work
    is_working: bool
    glyph: str
    item_count: int
    has_news: bool
    has_gateway: bool
    tooltip: str
    headline: str
    version: str
    warnings: list[str]
    advice: str
    right_click: list[str]  # the arguments of `hermes-harness`; none where it opens the panel
    can_search: bool
    place: str  # the key of the place that the pages show
    is_dim: bool  # that place is a quiet host
    new_session: list[str]  # the arguments of `hermes-harness` for the key n
    pages: dict[str, Page]  # only "Now" if there is no Hermes to show
    buttons: list[Row]
    read_all: list[str]  # the arguments of `hermes-harness` for the key m


def frame(view: View, most_rows: int) -> Frame:
    """Return the frame, with at most so many rows in each section."""
    status, harness = view.status, view.status.harness
    place = places.shown(view)
    is_waiting = harness.state == "waiting"
    failing = harness.failing_receivers()
    lines = board.lines(harness)
    marks = [mark for line in lines for mark in line.marks]
    unread = [mark.id for mark in marks if isinstance(mark, News)]
    has_trouble = bool(failing) or any(isinstance(mark, Item) for mark in marks)
    state = "trouble" if has_trouble and not is_waiting else harness.state
    headline = words.headline(harness, lines)
    own_profile = [] if place.profile.name == harness.profile else [f"--profile={place.profile.name}"]
    return Frame(
        at=harness.time(),
        private=harness.private,
        state=state,
        is_working=harness.state == "working",
        glyph=GLYPHS["waiting" if is_waiting else "fault" if has_trouble else "hermes"],
        item_count=harness.item_count() + len(failing),
        has_news=bool(unread),
        has_gateway=any(each.profile.gateway.running for each in places.every(harness)),
        tooltip=_tooltip(harness, headline),
        headline=joined(headline, "Private" if harness.private else None),
        version=words.short_version(status.version),
        warnings=view.warnings,
        advice=_HOW_TO_INSTALL if harness.state == "missing" and not harness.hosts else "",
        right_click=["go", "--waiting"] if is_waiting else ["open"] if status.installed else [],
        can_search=harness.here,
        place=place.key,
        is_dim=place.is_dim(),
        new_session=["new", *own_profile] if places.is_present(harness) and not place.host else [],
        pages=pages.every(view, place, lines, most_rows),
        buttons=_buttons(view, place, own_profile),
        read_all=["read", *unread] if unread else [],
    )


def _buttons(view: View, place: places.Place, own_profile: list[str]) -> list[Row]:
    if not places.is_present(view.status.harness):
        return [Row("install", "Open the menu")]
    if not view.status.installed or place.host:
        return []
    return [
        Row("open", "Open Hermes", go=["open", *own_profile]),
        Row("new", "+", go=["new", *own_profile], enter_hint=enter("start a new session")),
    ]


def _tooltip(harness: Harness, headline: str) -> str:
    machines: list[Harness | Host] = [harness, *harness.hosts]
    problems = sum(len(machine.problems) + machine.omitted.problems for machine in machines)
    problems -= len(harness.failing_receivers())
    lines = [f"Hermes: {headline}", *map(words.item, words.items(harness)[:TOOLTIP_ROWS])]
    lines += [
        each for each in map(words.receiver_trouble, harness.failing_receivers()) if each not in lines[0]
    ]
    for machine in machines:
        if note := words.unwatched_note(machine):
            where = f" on {machine.name}" if isinstance(machine, Host) else ""
            lines.append(f"{note.title}{where}, so that its approvals are seen")
    lines.append(words.left_out(harness.item_count() - TOOLTIP_ROWS))
    if harness.unread:
        lines.append(f"{words.NEWS}: {harness.unread} unread")
    if problems:
        lines.append(f"{problems} {'source' if problems == 1 else 'sources'} could not be read")
    return words.inert("\n".join(words.shortened(line, TOOLTIP_WIDTH) for line in lines if line))
