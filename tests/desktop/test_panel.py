"""The panel's rows, and what acting on them does."""

import json
import time

import pytest

from tests.desktop import scenes
from tests.desktop.driver import LOGGING_HERMES, MIDDLE, PLUGIN, RIGHT, count, texts
from tests.support import MARKUP, eventually

FAILED = {"last_status": "error", "last_error": "Disk full"}
PRICED = {"input_tokens": 12_300, "estimated_cost_usd": 0.42, "cost_status": "estimated"}


def headings(widget):
    known = {"STATUS", "TODAY", "SCHEDULED JOBS", "COULD NOT READ"}
    labels = sorted(widget["panel"], key=lambda label: label["y"])
    return [label["text"] for label in labels if label["text"] in known]


def test_it_opens_on_now_and_the_rest_is_one_key_or_click_away(desktop, database):
    desktop.start().open()
    assert headings(desktop.widget()) == ["STATUS"]
    database().session("one", 1, title=MARKUP, **PRICED)
    desktop.record_turn("one", "working", desktop.background("sleep", "600"))
    desktop.jobs(FAILED | {"name": MARKUP})
    desktop.write(".hermes/ESTOP", "")
    desktop.write(".hermes/.update_check", {"behind": 1})
    desktop.press("r")
    widget = desktop.until(count)
    assert {"1 WORKING, 1 FAULT", "Working", "Paused", "Available"} <= set(texts(widget))
    assert [label["plain"] for label in widget["panel"] if MARKUP in label["text"]] == [True] * 2
    assert MARKUP in widget["tooltip"].replace("\u2060", "")
    assert "<b" not in widget["tooltip"]
    for key, heading in (("2", "TODAY"), ("4", "SCHEDULED JOBS")):
        desktop.press(key)
        desktop.until(lambda widget, heading=heading: headings(widget) == [heading])
    desktop.click(desktop.shows("Usage"))
    assert {"12.3k tokens", "$0.42", "Today"} <= set(
        texts(desktop.until(lambda widget: "LAST 7 DAYS" in texts(widget)))
    )


@pytest.mark.parametrize("mirrored", [False, True])
def test_three_items_three_pieces_of_news_and_five_sessions_fit_768_pixels_and_every_title_can_be_read(
    desktop, mirrored
):
    desktop.variables["RIGHT_TO_LEFT"] = str(int(mirrored))  # only the stand-in mirrors
    scenes.returning(desktop)
    desktop.open()
    widget = desktop.until(lambda widget: count(widget) == 3 and "Job has a result" in texts(widget))
    titles = [
        label for label in widget["panel"] if any(title in label["text"] for _, title, _, _ in scenes.LIVE)
    ]
    assert (len(titles), all(label["width"] > 150 for label in titles)) == (5, True)
    assert [label["text"] for label in widget["panel"] if not label["inView"]] == []
    countdown = desktop.shows(" left")["text"]
    desktop.until(lambda widget: countdown not in texts(widget))


def test_at_scale_2_the_five_sessions_and_the_tabs_are_in_view(desktop):
    desktop.screen = "1920x1080 scale 2"
    scenes.usual(desktop)
    desktop.open()
    assert all(desktop.shows(text)["inView"] for text in ("tmux dev:1", "tmux dev:3", "tmux dev:4", "Jobs"))


def test_beside_a_bar_at_the_side_the_tabs_stay_where_they_are(desktop):
    desktop.position = "left"
    desktop.settings()
    desktop.start().open()
    places = set()
    for tab, heading in (("Usage", "LAST 7 DAYS"), ("Jobs", "SCHEDULED JOBS"), ("Now", "STATUS")):
        desktop.click(desktop.shows(tab))
        places.add((desktop.shows("Jobs")["y"], desktop.shows(heading)["inView"]))
    assert len(places) == 1


def test_no_row_moves_under_the_pointer(desktop, database):
    def order(widget):
        labels = sorted(widget["panel"], key=lambda label: label["y"])
        return [label["text"] for label in labels if label["text"] in ("One", "Two", "Three")]

    store, pid = database(), desktop.start().background("sleep", "600")
    for age, name in ((30, "One"), (20, "Two"), (10, "Three")):
        store.session(name, age)
        desktop.record_turn(name, "working", pid)
    desktop.open()
    desktop.point_at(before := desktop.shows("Two"))
    (desktop.root / f"hermes-harness/{pid}-One.json").unlink()
    desktop.record_turn("Three", "approval", pid)
    desktop.shows("1 WAITING, 1 WORKING")
    assert (order(desktop.widget()), desktop.shows("Two")["y"]) == (["One", "Two", "Three"], before["y"])
    desktop.point_at(desktop.shows("Jobs"))
    desktop.until(lambda widget: order(widget) == ["Three", "Two"])


def test_an_open_panel_follows_a_turn_that_rings_no_bell(desktop):
    pid = desktop.start().background("sleep", "600")
    desktop.record_turn("s", "working", pid, tool="read_file")
    desktop.open()
    desktop.shows("read_file")
    (path,) = desktop.root.glob("hermes-harness/*.json")
    desktop.write("draft", path.read_text().replace("read_file", "web_search")).replace(path)
    desktop.shows("web_search", seconds=10)


def test_n_starts_a_session_in_the_shown_profile_or_in_a_rows_folder(desktop, database):
    desktop.program(
        "hermes", f'[ "$1" = --version ] || printf %s "$PWD" >>"$HOME/launches"\n{LOGGING_HERMES}'
    )
    database(desktop.profile("work")).session("s", cwd="/tmp")
    desktop.start()
    for keys in ("ln", "2ljN"):
        desktop.open()
        desktop.sh("wtype", "-s", "100", "-d", "100", keys)
        desktop.until(lambda widget: not widget["opened"])
        eventually(lambda keys=keys: len(desktop.windows()) == len(keys) // 2)
    assert eventually(lambda: desktop.lines("launches")[1:] and desktop.lines("launches")) == [
        "/home/user[-p][work]",
        "/tmp[-p][work]",
    ]


def test_p_turns_privacy_on_and_off_and_u_undoes_x(desktop):
    desktop.jobs(FAILED, FAILED)
    desktop.start().open()
    desktop.press("p")
    desktop.until(lambda widget: count(widget) == 2 and "Disk full" not in str(widget))
    desktop.press("p")
    desktop.shows("Disk full")
    desktop.select("Task 0")
    desktop.press("x", "x")
    desktop.until(lambda widget: count(widget) == 0)
    desktop.press("u")
    assert "Task 1: Disk full" in texts(desktop.until(lambda widget: count(widget) == 1))


@pytest.mark.parametrize("by", ["mouse", "keys"])
def test_a_session_is_resumed_in_its_profile_with_its_id_as_one_argument(desktop, database, by):
    hostile = "a b'\"; touch pwned $(touch pwned)"
    database().session("mine")
    database(desktop.profile("work", "work-model")).session(hostile, title="Theirs")
    desktop.start().open()
    desktop.press("2")
    assert "Theirs" not in texts(desktop.widget())
    if by == "mouse":
        desktop.click(desktop.shows("work"))
        desktop.click(desktop.shows("Theirs"))
    else:
        desktop.press("l", "h", "h")
        desktop.shows("Theirs")
        desktop.press("j", "Return")
    assert eventually(lambda: desktop.lines("launches")) == [f"[-p][work][--resume][{hostile}]"]
    desktop.until(lambda widget: not widget["opened"])
    assert not (desktop.home / "pwned").exists()
    assert not (desktop.root / "active_profile").exists()


def test_the_button_opens_the_profile_that_is_shown(desktop):
    desktop.profile("work-2")
    desktop.start().open()
    desktop.press("l")
    desktop.select("Open Hermes")
    desktop.press("Return")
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
    desktop.select("Task 0")
    desktop.press("x")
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
        time.sleep(2)
        desktop.until(lambda widget, expected=expected: count(widget) == expected)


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
    desktop.write("a file", "")
    desktop.variables = {"XDG_STATE_HOME": "/home/user/a file"}
    desktop.start()
    desktop.sh("sh", "-c", "chmod 755 $XDG_RUNTIME_DIR/hermes-harness-*")  # so that it takes no spare either
    desktop.open()
    desktop.select("Task 0")
    desktop.press("x")
    desktop.shows("alerts.json is unreadable")
    assert count(desktop.widget()) == 1


def test_the_companion_is_suggested_until_that_is_dismissed(desktop):
    desktop.start().open()
    desktop.select("Set up the companion")
    desktop.press("x")
    desktop.until(lambda widget: "companion" not in " ".join(texts(widget)))
    desktop.restart_shell()
    desktop.open()
    assert "companion" not in " ".join(texts(desktop.widget()))


def test_privacy_hides_titles_and_costs_everywhere(desktop, database):
    desktop.settings(privacy="true")
    database().session("one", 1, title="SECRET", **PRICED)
    desktop.jobs({"name": "SECRET", "last_status": "error", "last_error": "SECRET"})
    desktop.start().open()
    pages = [desktop.until(count)["tooltip"], eventually(desktop.notifications)]
    for key in "1243":
        desktop.press(key)
        pages.append(texts(widget := desktop.widget()))
    everything = str(pages)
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
    desktop.screen = "800x360"
    desktop.start().open()
    desktop.press("2", "j")
    visited = []
    while "Open Hermes" not in visited:
        lit = [label for label in desktop.widget()["panel"] if label["cursor"]]
        assert all(label["inView"] and label["y"] + label["height"] <= 360 for label in lit)
        visited += [label["text"] for label in lit]
        assert len(visited) < 200
        desktop.press("j")
    assert {"Talk 4", "Talk 11"} <= set(visited)
    assert desktop.shows("History")["inView"]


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


def test_news_is_read_and_brought_back_by_keys_and_a_question_mark_lists_them(desktop):
    scenes.add_news(desktop, scenes.NEWS)
    assert "3 unread" in desktop.start().widget()["tooltip"]
    desktop.open()
    desktop.select("Now over")
    desktop.press("x")
    desktop.until(lambda widget: "2 unread" in widget["tooltip"])
    desktop.press("m")
    desktop.shows("3 read")
    desktop.press("u")
    desktop.select("1 read")
    desktop.press("Return", "Return")
    desktop.until(lambda widget: "3 unread" in widget["tooltip"])
    desktop.press("question")
    desktop.shows("Mark all news as read")


def test_the_test_alert_and_the_way_to_the_usage_page(desktop):
    desktop.write(".hermes/config.yaml", scenes.ENABLED)
    desktop.program("pw-play", "")
    desktop.start().sh(f"{PLUGIN}/scripts/hermes-companion", "install")
    desktop.open()
    desktop.press("t")
    eventually(lambda: desktop.toasts() == ["Hermes: Test alert"])
    verdicts = [line.split()[0] for line in desktop.shows("wake-up")["text"].splitlines()]
    assert verdicts == ["ok"] * 5 + ["skipped", "ok", "skipped"]
    eventually(lambda: desktop.toasts() == [])
    desktop.press("Escape")
    desktop.until(lambda widget: not widget["mapped"])
    desktop.harness_command("go", "--usage")
    desktop.shows("LAST 7 DAYS")


def test_a_right_click_goes_to_the_session_that_waits(desktop):
    desktop.start()
    for name, state in (("asking", "approval"), ("newer", "working")):
        desktop.terminal(name, "sh", "-c", f"sleep 600 & echo $! >{name}; wait")
        desktop.record_turn(name, state, int(eventually(lambda: desktop.lines(name))[0]))  # noqa: B023
    desktop.click(button=MIDDLE)
    desktop.turns("red")
    desktop.click(button=RIGHT)
    eventually(lambda: desktop.focused_class() == "asking")


def test_after_the_test_alert_enter_on_a_session_closes_the_panel(desktop, database):
    database().session("s", title="An old talk")
    desktop.start().open()
    desktop.press("t")
    desktop.shows("the test alert failed at")
    desktop.press("2")
    desktop.select("An old talk")
    desktop.press("Return")
    desktop.until(lambda widget: not widget["opened"])
