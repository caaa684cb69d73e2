"""The board: its lines, their rows on the Now page, the headline and the icon."""

import json

import pytest

from hermes_harness import board
from hermes_harness.probes.companion import Context
from hermes_harness.rules import attention
from hermes_harness.rules.coverage import Coverage, Setup
from hermes_harness.rules.status_object import Status
from hermes_harness.rules.usage import Day
from hermes_harness.views import panel, text, waybar, words
from hermes_harness.views.panel import now
from hermes_harness.views.panel.rows import GLYPHS
from tests.support.records import (
    NOW,
    USAGE,
    ago,
    harness,
    host,
    item,
    last_turn,
    maker,
    news,
    problem,
    session,
    table,
)

pytestmark = pytest.mark.quick


def opened(name, age=0, **fields):
    return session(id=name, title=name, started_at=ago(age), **fields)


def working(name, age=0, **fields):
    return opened(name, age, activity="working", turn=last_turn(state="working", since=ago(130)), **fields)


def done(name, age=0, **fields):
    return opened(name, age, turn=last_turn(id=name, unseen=True, since=ago(300), seconds=5), **fields)


def wait(name, left=None, **fields):
    deadline = left and ago(-left)
    usual = {"kind": "approval", "title": "Approval needed", "detail": name, "deadline": deadline}
    return item(**{"id": f"wait {name}", "session_id": name} | usual | fields)


def status(sessions=(), items=(), **fields):
    state = attention.overall_state(True, list(sessions), list(items))
    usage = USAGE._replace(days=[maker(Day, date="2027-01-15")()])
    usual = {"state": state, "sessions": list(sessions), "attention": list(items), "usage": usage}
    its_harness = harness(**usual | {"phone": True} | fields)
    return maker(Status, installed=True, version="", nodes={}, harness=its_harness)()


def rows(*args, **fields):
    shown = status(*args, **fields).harness
    return now.of_board(shown, board.lines(shown), NOW)


FAILED = item(title="Job failed")
OLD_NEWS = news(id="old", cause="finished", title="Finished after 4m", detail="Closed", session_id="closed")

# The sessions, the items and the news; then the titles of the rows, with a star for a mark.
BOARDS = {
    "sessions by their starts, whatever they do": (
        [working("c", 1), opened("a", 3), done("b", 2), opened("gone", activity="closed")],
        [],
        [],
        "a b* c",
    ),
    "a fault stays in its session's place": (
        [opened("a", 3), opened("b", 2), opened("c", 1)],
        [item(kind="turn", session_id="b")],
        [],
        "a b* c",
    ),
    "waits by their deadlines": (
        [opened(name, age) for name, age in (("a", 4), ("b", 3), ("c", 2), ("d", 1))],
        [wait("b"), wait("c", 90), wait("d", 30)],
        [],
        "d* c* b* a",
    ),
    "one row for all of a session's marks": (
        [opened("a", 2), opened("b", 1)],
        [wait("a", 90), wait("b", 60), wait("a", 30, id="second")],
        [news(session_id="a")],
        "a* b*",
    ),
    "what has no open session follows": (
        [opened("a")],
        [FAILED],
        [OLD_NEWS, news(cause="job-result", detail="Digest", job_id="j"), news(id="read", read=True)],
        "a Job failed* Digest* Closed*",
    ),
    "what is hidden leaves no mark": (
        [opened("a", 2), opened("b", activity="waiting")],
        [wait("b", hidden=True), FAILED._replace(hidden=True)],
        [],
        "a b",
    ),
    "the same id in another profile": ([opened("a", profile="work")], [wait("a")], [], "a* a"),
}


@table(("sessions", "items", "its_news", "expected"), BOARDS)
def test_the_order_of_the_rows(sessions, items, its_news, expected):
    shown = rows(sessions, items, news=its_news)
    assert " ".join(row.title + "*" * row.is_marked for row in shown) == expected


WHERE = {"project": "acme/api", "branch": "main", "place": "tmux work:2"}
# The session and its items; then what it does, and the note beside its title.
STATES = {
    "idle": (opened("s", last_active_at=ago(600)), [], "Idle", "for 10m"),
    "working": (working("s", yolo=True), [], f"Working · {GLYPHS['unguarded']} yolo", "for 2m"),
    "waiting": (
        opened("s", activity="waiting"),
        [wait("s", 75, reason="recursive delete")],
        "Approval needed · recursive delete",
        "1:15 left",
    ),
    "two waits": (
        opened("s"),
        [wait("s", 9), wait("s", id="2")],
        "Approval needed · and 1 more",
        "0:09 left",
    ),
    "rate-limited": (
        working("s")._replace(turn=last_turn(state="working", cause="rate-limited")),
        [item(kind="turn", session_id="s", retry_at=ago(-30))],
        "Title",
        "retry in 0:30",
    ),
    "working after a missed request": (
        working("s"),
        [item(kind="turn", session_id="s", title="Approval missed", since=ago(70))],
        "Working · Approval missed",
        "1m ago",
    ),
    "done": (done("s"), [], "Finished after 5s", "5m ago"),
}


@table(("its_session", "items", "doing", "note"), STATES)
def test_a_session_keeps_its_row_in_every_state(its_session, items, doing, note):
    (row,) = rows([its_session._replace(**WHERE)], items)
    assert (row.key, row.title, row.lead) == ("session::default:s", "s", "acme/api")
    assert (row.detail, row.doing, row.note) == (f"{GLYPHS['branch']} main · tmux work:2", doing, note)


def test_the_context_is_shown_once_it_matters():
    shown = rows([opened(str(used), context=Context(used, 100)) for used in (59, 60, 85)])
    assert [(row.aside, row.aside_tone) for row in shown] == [
        ("", "dim"),
        ("context 60%", "dim"),
        ("context 85%", "urgent"),
    ]


@pytest.mark.parametrize(
    ("profiles", "expected"), [(["work", "work"], ["", ""]), (["default", "work"], ["", "work"])]
)
def test_a_profile_is_named_only_where_it_tells_rows_apart(profiles, expected):
    sessions = [opened(str(number), profile=name) for number, name in enumerate(profiles)]
    shown = rows(sessions, [item(profile="work", detail="")])
    assert [row.detail for row in shown] == [*expected, "work"]


def test_the_note_on_the_companion_comes_before_a_long_list():
    sessions = [opened(f"s{number}") for number in range(20)]
    shown = rows(sessions, [wait("s9")], setup=Setup("companion:absent", "Set up", ""))
    assert [row.title for row in shown[:3]] == ["s9", "Set up", "s0"]


def test_hermeses_with_no_prompt_are_said_to_be_open():
    (row,) = rows(coverage=Coverage(5, 5, 5))
    assert (row.title, row.go) == ("5 Hermeses are open", ["open"])


PHONE = [problem(source="phone")]
# The status; then the headline and the icon's state.
HEADLINES = {
    "nothing": (status([opened("a")]), "Ready", "ready"),
    "all kinds": (
        status([opened("a"), working("b"), working("c"), done("d")], [wait("a"), FAILED], news=[OLD_NEWS]),
        "1 waiting, 2 working, 2 done, 1 fault",
        "waiting",
    ),
    "work": (status([working("a")]), "1 working", "working"),
    "work beside faults": (status([working("a")], [FAILED, item(id="2")]), "1 working, 2 faults", "trouble"),
    "work beside a failing phone": (status([working("a")], problems=PHONE), "1 working, 1 fault", "trouble"),
    "a failing phone": (status([done("a")], problems=PHONE), "1 done · Pushes fail", "trouble"),
    "work with a fault": (status([working("a")], [item(session_id="a")]), "1 working, 1 fault", "trouble"),
    "done after other news": (status([done("a")], news=[news(session_id="a")]), "1 done", "ready"),
    "all is hidden": (status([], [item(hidden=True)]), "Nothing new", "ready"),
    "paused": (status([], [item(hidden=True)], paused=True), "Paused", "ready"),
    "not watched": (status([done("a")], coverage=Coverage(3, 1)), "1 done, 2 not watched", "ready"),
    "not installed": (status(state="missing", here=False), "Not installed", "missing"),
}


@table(("shown", "headline", "state"), HEADLINES)
def test_the_headline_counts_and_the_icon_shows_any_trouble(shown, headline, state):
    frame = panel.frame(panel.View(shown, "", NOW), 200)
    assert (frame.headline, text.line(shown), frame.state) == (headline, f"Hermes: {headline}", state)
    assert (frame.glyph == GLYPHS["fault"]) == (state == "trouble")


def test_a_host_counts_too():
    box = host(sessions=[working("a")], coverage=Coverage(1, 0))
    assert words.headline(harness(hosts=[box])) == "1 working, 1 not watched"
    assert words.headline(harness(hosts=[host()], state="missing")) == "Out of touch"


def test_every_view_names_the_project_and_has_the_waits_by_deadline():
    waits = [wait("late", 90, project="client/api"), wait("soon", 9, project="acme/api")]
    shown = status([opened("s", **WHERE)], waits)
    tooltip = panel.frame(panel.View(shown, "", NOW), 200).tooltip
    views = [text.render(shown, colour=False), json.loads(waybar.render(shown))["tooltip"]]
    for view in [tooltip, *views]:
        assert view.index("needed in acme/api: soon") < view.index("needed in client/api: late")
    for view in [*views, text.matches(shown.harness)]:
        assert "s  (acme/api, on main, " in view


def test_what_is_hidden_or_read_can_be_seen_and_brought_back():
    entries = [news(id="a", read=True, project="api"), news(id="b"), news(id="c", cause="review", read=True)]
    shown = status([done("s")], [item(id="i", hidden=True), FAILED], news=entries, phone=False)
    cover, *folded = now.put_away(shown.harness)
    assert (cover.title, cover.key) == ("2 hidden, 1 read", folded[0].key)
    assert [row.restore for row in folded] == [["unhide", "i"], ["unhide", "phone:offer"], ["unread", "a"]]
    assert folded[-1].lead == "api"
    assert "Hidden\n  Title: Detail  (i)" in text.render(shown, colour=False)
    assert panel.frame(panel.View(shown, "", NOW), 200).read_all == ["read", "finished:s", "b"]


def test_waybar_marks_a_short_turn_too():
    assert json.loads(waybar.render(status([done("s")])))["text"].endswith(waybar.NEWS_MARK)
