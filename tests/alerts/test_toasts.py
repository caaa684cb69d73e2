"""When a wait is notified, in what words, and when it is withdrawn."""

import html
import re
import time

import pytest

from tests.support import MARKUP, eventually

APPROVAL = "Hermes: Approval needed"
# The later sender's arguments, from its source. It calls the bus with busctl, and a click is omarchy-exec-
# argv.
LATER = """
while case $1 in --app-name | -u | -g) true ;; *) false ;; esac; do shift 2; done
headline=$1 body=$2
shift 2
[ "$1" = -p ] && shift && echo 7
if [ "$1" = --exec ]; then shift; case "$#:$1" in 1:*" "*) exit 1 ;; esac; elif [ $# != 0 ]; then exit 1; fi
printf '%s|%s\\n' "$headline" "$body" >>"$HOME/toasts"
printf '%s\\0' "$@" >"$HOME/click" # busctl omarchy-exec-argv
"""


@pytest.fixture(autouse=True)
def omarchy(machine, desk, database):
    machine.program("omarchy-notification-send", LATER)
    machine.program("omarchy-notification-dismiss", 'echo "$1" >>"$HOME/dismissed"')
    store = database()
    store.session("s", title="Plan")
    return store


def headlines(toasts):
    return [toast.partition("|")[0] for toast in toasts]


def test_it_names_the_session_the_rule_and_the_time_and_a_click_goes_there(machine, desk):
    address, pid = desk.window()
    machine.record_turn("s", "approval", pid, reason="recursive delete")
    (toast,) = machine.notify()
    assert re.fullmatch(rf"{APPROVAL}\|5:00 to answer, until \d\d:\d\d:\d\d · recursive delete · Plan", toast)
    assert machine.spawn(*(machine.home / "click").read_text().split("\0")[:-1]).wait() == 0
    assert desk.focused() == [address]


def test_it_goes_out_by_itself_when_the_limit_is_reached(machine):
    machine.jobs(*[{"last_status": "error"}] * 9)
    assert len(machine.notify()) == 4
    for number in range(6):
        machine.record_turn(f"s{number}", "approval", machine.process().pid)
    assert [each.replace("\u2060", "") for each in headlines(machine.notify())] == [APPROVAL] * 6


def test_an_answer_withdraws_its_toast_and_no_other(machine):
    pid = machine.process().pid
    for session in ("s", "t"):
        machine.record_turn(session, "approval", pid)
        machine.notify()
    first, second = headlines(machine.lines("toasts"))
    machine.record_turn("s", "working", pid)
    machine.notify()
    assert (machine.lines("dismissed"), first in second) == ([first], False)
    machine.act("hide", machine.harness()["attention"][0]["id"])
    machine.notify()
    assert machine.lines("dismissed") == [first, second]


def test_privacy_takes_the_title_off_a_toast_that_is_up(machine):
    machine.record_turn("s", "approval", machine.process().pid)
    assert "Plan" in machine.notify()[0]
    (again,) = machine.notify(machine.output("--private"))
    assert ("Plan" in again, machine.lines("dismissed"), machine.notify()) == (False, [APPROVAL], [])


def test_a_tmux_pane_in_view_holds_it_back_until_the_user_leaves(machine, desk):
    pid = int(desk.tmux("new-session -d -P -F '#{pane_pid}' 'sleep 600'"))
    address, _ = desk.window("tmux", "-S", desk.socket, "attach")
    eventually(lambda: desk.tmux("list-clients"))
    desk.look_at(address)
    machine.record_turn("s", "approval", pid)
    assert machine.notify() == []
    desk.tmux("new-window 'sleep 600'")
    assert headlines(machine.notify()) == [APPROVAL]


@pytest.mark.parametrize(("age", "sent"), [(5, []), (40, [APPROVAL])])
def test_a_wait_that_is_in_view_but_left_unanswered_is_sent(machine, desk, age, sent):
    address, pid = desk.window()
    desk.look_at(address)
    machine.record_turn("s", "approval", pid, age=age)
    assert headlines(machine.notify()) == sent


@pytest.mark.parametrize(("focused", "sent"), [(True, []), (False, [APPROVAL])])
def test_a_hidden_herdr_tab_of_the_focused_window_is_not_in_view(machine, desk, focused, sent):
    _, pid = desk.host(
        "herdr", "sleep", "600", HERDR_PANE_ID="w1:p2", HERDR_SOCKET_PATH="/c/herdr/herdr.sock"
    )
    client = machine.write("elsewhere/herdr", "#!/bin/sh\nread -r _")
    client.chmod(0o755)
    desk.look_at(desk.window(client)[0])
    machine.write("pane", {"tab_id": "w1:t2", "focused": focused})
    machine.record_turn("s", "approval", pid)
    assert headlines(machine.notify()) == sent


def test_in_doubt_it_is_sent(machine, desk):
    owner, pid = desk.host("foot", "sleep", "600")
    desk.look_at(desk.add_window(owner))
    desk.add_window(owner)
    machine.record_turn("s", "approval", pid)
    assert headlines(machine.notify()) == [APPROVAL]


def test_text_stays_text_with_the_later_sender(machine, omarchy):
    title = f"{MARKUP} C:\\tmp &lt;"
    omarchy.session("t", title=title)
    machine.record_turn("t", "failed", machine.process().pid)
    body = machine.notify()[0].partition("|")[2]
    decoded = html.unescape(html.unescape(html.unescape(body)))
    assert (decoded.replace("\u2060", ""), "<b" in decoded) == (title, False)


def test_a_sender_that_refuses_the_click_still_sends(machine):
    machine.program(
        "omarchy-notification-send", 'case "$*" in *--exec*) exit 1 ;; esac; echo sent >>"$HOME/toasts"'
    )
    machine.record_turn("s", "approval", machine.process().pid)
    assert machine.notify() == ["sent"]


def test_a_turn_that_ends_out_of_view_is_marked_until_the_user_goes_there(machine, desk):
    def unseen():
        return [row["id"] for row in machine.harness()["sessions"] if row["turn"] and row["turn"]["unseen"]]

    watched, pid = desk.window()
    desk.look_at(watched)
    machine.record_turn("s", "finished", desk.window()[1])
    machine.record_turn("t", "working", pid)
    assert (machine.notify(), unseen()) == ([], ["s"])
    machine.act("go", "--session=s")
    machine.clocks["now"] = time.time() + 2
    assert (machine.notify(), unseen()) == ([], [])
    machine.record_turn("s", "finished", pid)
    assert (machine.notify(), unseen()) == ([], [])
