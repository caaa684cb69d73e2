"""The panel's rows, and what acting on them does."""

import json

import pytest

from tests.desktop.driver import PLUGIN, count, texts
from tests.support import MARKUP, eventually

FAILED = {"last_status": "error", "last_error": "Disk full"}
PRICED = {"input_tokens": 12_300, "estimated_cost_usd": 0.42, "cost_status": "estimated"}
MEMORY = ".local/state/hermes-harness/widget.json"


def headings(widget):
    known = {"NEEDS YOU", "STATUS", "SESSIONS", "USAGE", "SCHEDULED JOBS", "COULD NOT READ"}
    return [
        label["text"]
        for label in sorted(widget["panel"], key=lambda label: label["y"])
        if label["text"] in known
    ]


def test_sections_come_in_order_and_vanish_when_empty(desktop, database):
    desktop.start().open()
    assert headings(desktop.widget()) == ["STATUS"]
    database().session("one", 1, title=MARKUP, **PRICED)
    desktop.jobs(FAILED | {"name": MARKUP})
    desktop.write(".hermes/ESTOP", "")
    desktop.write(".hermes/.update_check", {"behind": 1})
    desktop.press("r")
    widget = desktop.until(count)
    assert headings(widget) == ["NEEDS YOU", "STATUS", "SESSIONS", "USAGE", "SCHEDULED JOBS"]
    assert {"12.3k tokens · $0.42", "Paused", "Available"} <= set(texts(widget))
    assert [label["plain"] for label in widget["panel"] if MARKUP in label["text"]] == [True] * 3
    assert MARKUP in widget["tooltip"].replace("\u2060", "")
    assert "<b" not in widget["tooltip"]


@pytest.mark.parametrize("by", ["mouse", "keys"])
def test_a_session_is_resumed_in_its_profile_with_its_id_as_one_argument(desktop, database, by):
    hostile = "a b'\"; touch pwned $(touch pwned)"
    database().session("mine")
    database(desktop.profile("work", "work-model")).session(hostile, title="Theirs")
    desktop.start().open()
    assert "Theirs" not in texts(desktop.widget())
    if by == "mouse":
        desktop.click(desktop.shows("work"))
        desktop.click(desktop.shows("Theirs"))
    else:
        desktop.press("l", "h", "h")
        desktop.shows("work-model")
        desktop.press("j", "Return")
    assert eventually(lambda: desktop.lines("launches")) == [f"[-p][work][--resume][{hostile}]"]
    desktop.until(lambda widget: not widget["opened"])
    assert not (desktop.home / "pwned").exists()
    assert not (desktop.root / "active_profile").exists()


def test_the_button_opens_the_profile_that_is_shown(desktop):
    desktop.profile("work-2")
    desktop.start().open()
    desktop.press("l", "j", "Return")
    assert eventually(lambda: desktop.lines("launches")) == ["[-p][work-2]"]


def test_an_open_session_without_a_window_says_where_it_runs(desktop):
    desktop.start()
    pid = desktop.background("sleep", "600")
    desktop.record_turn("headless", "approval", pid)
    desktop.record_turn("remote", "question", pid, platform="telegram")
    desktop.open()
    for row, answer in (("Approval needed", f"runs as pid {pid}"), ("Question for you", "open in Telegram")):
        desktop.select(row)
        desktop.press("Return")
        desktop.shows(answer)
    assert desktop.lines("launches") == []


def test_x_hides_an_item_across_restarts_until_its_cause_changes(desktop):
    desktop.jobs(FAILED, FAILED)
    desktop.write(desktop.profile("work") / "cron/jobs.json", "another profile's lasting problem")
    desktop.start().open()
    desktop.press("j", "x")
    desktop.until(lambda widget: count(widget) == 1)
    assert "Task 1: Disk full" in desktop.cursor()
    assert (
        json.loads(desktop.sh(f"{PLUGIN}/scripts/hermes-status", "--format", "waybar"))["text"][-2:] == " 1"
    )
    desktop.restart_shell()
    desktop.open()
    assert count(desktop.widget()) == 1
    for first_job, expected in (("{", 0), (FAILED, 1), ({}, 1), (FAILED, 2)):
        # While the file cannot be read, nothing says that the cause has ended.
        desktop.write(".hermes/cron/jobs.json", "{") if first_job == "{" else desktop.jobs(first_job, FAILED)
        desktop.press("r")
        notes = 0 if first_job == "{" else 2 if first_job else 1
        widget = desktop.until(lambda widget, notes=notes: texts(widget).count("failed") == notes)
        assert count(widget) == expected


def test_what_the_command_hides_and_shows_reaches_the_icon_at_once(desktop):
    desktop.settings(refreshIntervalSec=300)
    desktop.jobs(FAILED)
    (item,) = desktop.harness()["attention"]
    desktop.start().until(count)
    desktop.sh(f"{PLUGIN}/scripts/hermes-harness", "hide", item["id"])
    desktop.until(lambda widget: widget["tooltip"] == "Hermes: Nothing new")
    desktop.sh(f"{PLUGIN}/scripts/hermes-harness", "unhide")
    desktop.until(count)


def test_a_failure_to_hide_is_said(desktop):
    desktop.jobs(FAILED)
    desktop.write(".local/state/hermes-harness/hidden.json", {"version": 99})
    desktop.start().open()
    desktop.press("j", "x")
    desktop.shows("hermes-harness: ~/.local/state/hermes-harness/hidden.json has a format version")
    assert count(desktop.widget()) == 1


def test_the_companion_is_mentioned_once(desktop):
    desktop.start().open()
    desktop.shows("add the companion")
    desktop.press("Escape")
    eventually(lambda: desktop.lines(MEMORY))
    desktop.open()
    assert "companion" not in " ".join(texts(desktop.widget()))


def test_privacy_hides_titles_and_costs_everywhere(desktop, database):
    desktop.settings(privacy="true")
    database().session("one", 1, title="SECRET", **PRICED)
    desktop.jobs({"name": "SECRET", "last_status": "error", "last_error": "SECRET"})
    desktop.start().open()
    widget = desktop.until(count)
    everything = str([texts(widget), widget["tooltip"], eventually(desktop.notifications)])
    assert ("SECRET" in everything, "$" in everything, "12.3k tokens" in texts(widget)) == (
        False,
        False,
        True,
    )
    desktop.settings(privacy="false")
    desktop.until(lambda widget: "SECRET" in widget["tooltip"])


def test_on_a_small_screen_the_cursor_stays_in_view_and_reaches_everything(desktop, database):
    store = database()
    for number in range(12):
        store.session(f"Talk {number}", number + 1, input_tokens=5)
    desktop.jobs(*[{}] * 4)
    desktop.start("800x360").open()
    desktop.select("8 more")
    desktop.press("Return")
    visited = []
    while "Open Hermes" not in visited:
        lit = [label for label in desktop.widget()["panel"] if label["cursor"]]
        assert all(label["inView"] and label["y"] + label["height"] <= 360 for label in lit)
        visited += [label["text"] for label in lit]
        assert len(visited) < 200
        desktop.press("j")
    assert {"Talk 4", "Talk 11", "Task 3"} <= set(visited)
    desktop.press(*["Up"] * 17)
    assert desktop.shows("Hermes")["inView"]


def test_privacy_follows_the_setting_across_reloads(desktop):
    def becomes(private):
        detail = "" if private else ": Task 0: Disk full"
        desktop.until(lambda widget: widget["tooltip"].endswith(f"\nScheduled job failed{detail}"))

    desktop.jobs(FAILED)
    desktop.settings(privacy=True)
    desktop.start()
    # The reloaded widget is handed the first settings, and the last ones equal those.
    for private in (False, True):
        desktop.settings(privacy=private)
        becomes(private)
        desktop.reload_plugins()
        becomes(private)
