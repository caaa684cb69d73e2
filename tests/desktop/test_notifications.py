import html
import time

import pytest

from tests.desktop.driver import MIDDLE, count, texts
from tests.support import MARKUP, eventually


@pytest.fixture
def desktop(desktop):
    desktop.write(".hermes/hermes-harness/installed", "")
    return desktop


def sent(desktop, at_least=0):
    """The notifications so far, oldest first, after time enough for any unwanted one to arrive."""
    eventually(lambda: len(desktop.notifications()) >= at_least)
    time.sleep(1.5)
    return sorted(desktop.notifications(), key=lambda each: each["id"])


def test_one_for_two_monitors_and_none_again_after_a_restart(desktop, database):
    title = f"-{MARKUP} C:\\new"
    database().session("s", title=title)
    desktop.start().sh("swaymsg", "create_output")
    eventually(lambda: len(desktop.look()["widgets"]) == 2)
    desktop.record_turn("s", "approval", desktop.background("sleep", "600"))
    (notification,) = sent(desktop, 1)
    assert (notification["summary"], html.unescape(notification["body"]).rpartition(" · ")[2]) == (
        "Hermes: Approval needed",
        title,
    )
    assert "<" not in notification["body"]
    # Under a name of our own, even a critical one obeys Do Not Disturb.
    assert (notification["app-name"], notification["urgency"]) == ("Hermes Harness", 2)
    desktop.restart_shell(widgets=2)
    assert (count(desktop.widget()), sent(desktop)) == (1, [notification])


def test_none_for_the_terminal_that_has_the_focus_until_the_user_leaves_it(desktop):
    desktop.start()
    desktop.terminal("mine", "sh", "-c", "sleep 600 & echo $! >pid; wait")
    pid = int(eventually(lambda: desktop.lines("pid"))[0])
    desktop.record_turn("s", "approval", pid)
    desktop.turns("red")
    assert sent(desktop) == []
    desktop.terminal("other", "sleep", "600")
    assert [each["summary"] for each in sent(desktop, 1)] == ["Hermes: Approval needed"]


def test_a_send_that_fails_is_reported_and_tried_again_before_the_next_poll(desktop):
    real = 'PATH=${PATH#*:} exec omarchy-notification-send "$@"'
    desktop.program(
        "omarchy-notification-send", f'[ -e "$HOME/works" ] && {real}; echo >>"$HOME/tries"; exit 1'
    )
    desktop.settings(refreshIntervalSec=300)
    desktop.start().record_turn("s", "approval", desktop.background("sleep", "600"))
    eventually(lambda: len(desktop.lines("tries")) > 1)
    desktop.open()
    desktop.shows("Toasts: a notification could not be sent")
    desktop.write("works", "")
    assert len(sent(desktop, 1)) == 1
    desktop.until(lambda widget: "Toasts" not in " ".join(texts(widget)))


def test_a_flood_is_cut_short(desktop):
    desktop.jobs(*[{"last_status": "error"}] * 20)
    desktop.start()
    summaries = sorted(each["summary"] for each in sent(desktop, 4))
    assert summaries == ["Hermes: 17 more things to look at", *["Hermes: Scheduled job failed"] * 3]
    desktop.jobs(*[{"last_status": "error"}] * 21)
    desktop.click(button=MIDDLE)
    desktop.until(lambda widget: count(widget) == 21)
    assert len(sent(desktop)) == 4
    eventually(lambda: len(desktop.notifications()) == 5, 90)  # put off, not lost


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("off", []),
        ("nonsense", ["Hermes: Finished after 45s", "Hermes: Turn failed"]),
    ],
)
def test_the_setting_picks_what_is_sent(desktop, database, mode, expected):
    store = database()
    desktop.settings(notify=mode)
    desktop.start()
    pid = desktop.background("sleep", "600")
    for session, seconds, platform in (("long", 45, "cli"), ("short", 20, "cli"), ("remote", 45, "telegram")):
        store.session(session)
        desktop.record_turn(session, "finished", pid, seconds=seconds, platform=platform)
    desktop.record_turn("bad", "failed", pid)
    desktop.until(count)
    assert sorted(each["summary"] for each in sent(desktop, len(expected))) == expected
