"""The icon, and every click and key."""

import shutil
import time

import pytest

from tests.desktop.driver import COLOURS, MIDDLE, PLUGIN, REAL_OMARCHY, RIGHT, count, texts
from tests.support import eventually
from tests.support.machine import RECORD, ago


def test_a_fresh_install_shows_real_hermes_and_opens_it(desktop):
    desktop.use_real_hermes()
    desktop.settings(present=False)
    shutil.move(desktop.home / PLUGIN, desktop.home / "clone")
    desktop.start(widgets=0)
    if REAL_OMARCHY:
        desktop.sh("omarchy", "plugin", "add", "file:///home/user/clone", "--enable", "--yes")
    else:
        desktop.sh("git", "clone", "file:///home/user/clone", PLUGIN)
        desktop.settings()
    eventually(lambda: (seen := desktop.look()) and seen["widgets"])
    desktop.until(lambda widget: widget["tooltip"] == "Hermes: Ready")
    desktop.open()
    assert {"v0.19.0", "mock-model", "Not running", "Open Hermes"} <= set(texts(desktop.widget()))
    desktop.press("Escape")
    desktop.until(lambda widget: not widget["mapped"])  # a panel that is fading out swallows clicks
    desktop.click(button=RIGHT)
    (window,) = eventually(desktop.windows)
    assert window["class"] == "org.omarchy.hermes"
    eventually(lambda: desktop.call("pgrep", "-x", "hermes")[0] == 0)
    assert desktop.sh("git", "-C", PLUGIN, "status", "--porcelain", "--ignored") == ""


def test_a_left_click_toggles_and_tab_reaches_the_neighbour(desktop):
    desktop.start().open()
    desktop.click()
    desktop.until(lambda widget: not widget["opened"])
    for keys in (["-k", "Tab"], ["-M", "shift", "-k", "Tab"]):
        desktop.open()
        assert not desktop.look()["neighbourOpened"]
        desktop.sh("wtype", "-s", "100", *keys)
        desktop.until(lambda widget: not widget["opened"])
        assert desktop.look()["neighbourOpened"]


def test_a_middle_click_r_and_opening_each_refresh(desktop):
    desktop.settings(refreshIntervalSec=300)
    desktop.start()
    desktop.jobs({"last_status": "error"})
    desktop.click(button=MIDDLE)
    assert not desktop.until(count)["opened"]
    desktop.write(".hermes/config.yaml", "model: second")
    desktop.open()
    desktop.shows("second")
    desktop.write(".hermes/config.yaml", "model: third")
    desktop.press("r")
    desktop.shows("third")


@pytest.mark.parametrize("by", ["mouse", "keys"])
def test_the_button_opens_hermes_once_and_closes_the_panel(desktop, by):
    desktop.start().open()
    if by == "mouse":
        desktop.click(desktop.shows("Open Hermes"))
    else:
        desktop.press("Down", "Down", "Down", "Return")
    desktop.until(lambda widget: not widget["opened"])
    eventually(lambda: desktop.lines("launches"))
    desktop.terminal("other", "sleep", "600")
    desktop.click(button=RIGHT)
    eventually(lambda: desktop.focused_class() == "org.omarchy.hermes")
    assert desktop.lines("launches") == [""]


def test_without_hermes_it_says_how_to_get_it_and_launches_nothing(desktop):
    desktop.program("hermes", '# Written by omarchy-install-hermes-cli.\necho run >>"$HOME/launches"')
    desktop.program("omarchy-menu", 'echo "$*" >"$HOME/menu"')
    desktop.start()
    assert desktop.widget()["dimmed"]
    desktop.click(button=RIGHT)
    assert "Open Hermes" not in texts(desktop.until(lambda widget: "Open the menu" in texts(widget)))
    desktop.press("n", "2", "j", "Return")
    time.sleep(1.5)  # for a terminal to open, if one was started
    assert desktop.lines("menu") == ["summon install.ai"]
    assert (desktop.windows(), desktop.lines("launches")) == ([], [])


@pytest.mark.parametrize("position", ["top", "left"])
def test_the_icon_follows_the_state(desktop, position):
    def icon():
        widget = desktop.widget()
        assert all(label["x"] + label["width"] <= widget["x"] + widget["width"] for label in widget["icon"])
        return widget["icon"][0]["color"], widget["dimmed"], widget["marked"], count(widget)

    desktop.position = position
    desktop.write(".hermes/hermes-harness/installed", "")
    desktop.start()
    assert icon() == (COLOURS["foreground"], False, False, 0)
    pid = desktop.background("python3", "-c", "import time; time.sleep(600)", "hermes", "gateway", "run")
    desktop.write(".hermes/gateway.pid", str(pid))
    desktop.click(button=MIDDLE)
    desktop.until(lambda widget: widget["marked"])
    desktop.record_turn("s", "working", pid)
    desktop.turns("accent")
    assert icon() == (COLOURS["accent"], False, False, 0)
    desktop.jobs({"last_status": "error"})
    desktop.click(button=MIDDLE)
    desktop.until(count)
    assert icon() == (COLOURS["red"], False, False, 1)
    desktop.record_turn("s", "approval", pid)
    assert "Approval needed" in desktop.until(lambda widget: widget["ringed"])["tooltip"]
    assert icon() == (COLOURS["red"], False, False, 2)


def test_what_comes_from_the_record_has_its_age_and_problems_their_remedy(desktop):
    record = {"nodes": {"pi": {"online": True}}, "currentSessionTitle": "Theirs", "updatedAt": ago(7300)}
    desktop.write(RECORD, record)
    desktop.write(".hermes/config.yaml", "model: [")
    desktop.start().open()
    shown = texts(desktop.widget())
    assert (shown.count("From the record, 2h ago"), "1/1 online" in shown, "Theirs" in shown) == (
        2,
        True,
        True,
    )
    desktop.shows("not valid YAML")
    desktop.shows("hermes config edit")
