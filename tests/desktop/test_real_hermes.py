"""The widget, a terminal and real Hermes together."""

import json
import time

import pytest

from tests.desktop.driver import MIDDLE, PLUGIN, count
from tests.support import eventually

HERMES = "org.omarchy.hermes"


@pytest.fixture
def desktop(desktop):
    desktop.use_real_hermes()
    return desktop


def test_a_conversation_appears_and_enter_reopens_it_once(desktop):
    desktop.start().sh("hermes", "chat", "-Q", "-q", "hello")
    session = json.loads(desktop.sh(f"{PLUGIN}/scripts/hermes-status"))["currentSessionId"]
    for _resume_then_focus in range(2):
        desktop.open()
        desktop.press("2")
        desktop.select("1.1k tokens")
        desktop.press("Return")
        eventually(lambda: desktop.focused_class() == HERMES)
        eventually(
            lambda: desktop.call("pgrep", "-f", f"python.*hermes -p default --resum[e] {session}")[0] == 0
        )
        desktop.terminal("other", "sleep", "600")
    assert [window["class"] for window in desktop.windows()].count(HERMES) == 1


def test_a_killed_gateway_is_trouble_at_the_next_refresh(desktop):
    pid = desktop.start().background("hermes", "gateway", "run")
    eventually(lambda: '"running"' in str(desktop.lines(".hermes/gateway_state.json")), 120)
    desktop.click(button=MIDDLE)
    desktop.until(lambda widget: widget["marked"])
    desktop.sh("kill", "-9", str(pid))
    desktop.open()
    desktop.shows("Gateway died")
    assert (count(desktop.widget()), desktop.widget()["marked"]) == (1, False)


def test_an_approval_from_the_prompt_to_its_answer_and_to_a_kill(desktop):
    desktop.start().open_hermes_with_companion()
    desktop.type("SLOW DANGER")
    desktop.turns("accent")
    desktop.terminal("other", "sleep", "600")
    desktop.turns("red")
    eventually(desktop.notifications)

    desktop.open()
    desktop.select("Approval needed")
    desktop.press("Return")
    eventually(lambda: desktop.focused_class() == HERMES)
    desktop.until(lambda widget: not widget["opened"])
    time.sleep(0.5)
    assert (desktop.focused_class(), len(desktop.windows())) == (HERMES, 2)
    desktop.press("Return")
    assert count(desktop.turns("foreground")) == 0

    desktop.type("DANGER")
    desktop.turns("red")
    time.sleep(1.5)
    assert desktop.toasts() == []
    desktop.sh("pkill", "-9", "-x", "hermes")
    assert count(desktop.turns("foreground")) == 0
    eventually(lambda: desktop.toasts() == [])
