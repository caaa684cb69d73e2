"""The phone, with the real shell, real input, real Hermes and a real ntfy. Nothing locks the screen."""

import json
import time

import pytest

from tests.desktop.driver import MIDDLE, NTFY_URL, PLUGIN, REAL_OMARCHY
from tests.support import eventually
from tests.support.callbacks import PHONE


@pytest.fixture
def desktop(desktop):
    desktop.use_real_hermes()
    desktop.service = "omarchy" if REAL_OMARCHY else "mako"
    return desktop


def titles(desktop):
    return [each["title"] for each in desktop.on_the_phone() if each["title"] != "Hermes: Test push"]


def test_a_user_who_walks_off_from_hermess_terminal_is_reached_and_one_who_types_is_not(desktop):
    desktop.write(".local/state/omarchy/indicators/stay-awake", "")
    desktop.start_with_a_phone().open_hermes_with_companion()

    desktop.type("DANGER")
    desktop.turns("red")
    until = time.monotonic() + 20
    while time.monotonic() < until:
        desktop.press("Shift_L")
    assert titles(desktop) == []
    desktop.press("Return")
    desktop.turns("foreground")

    desktop.type("SLOW DANGER")
    desktop.turns("red")
    assert eventually(lambda: titles(desktop), 30) == ["Hermes: Approval needed"]
    desktop.press("Return")
    eventually(lambda: titles(desktop) == [])
    desktop.turns("foreground")

    desktop.type("SLOW FAIL")
    assert eventually(lambda: titles(desktop), 100) == ["Hermes: Turn failed"]


def test_the_panels_row_opens_the_setup_which_ends_with_a_test_push(desktop):
    desktop.start_with_a_phone()
    settings = json.loads((desktop.home / PHONE).read_text())

    desktop.sh(f"{PLUGIN}/scripts/hermes-harness", "phone", "--off")
    desktop.click(button=MIDDLE)
    desktop.open()
    desktop.select("Get alerts on your phone")
    desktop.program("omarchy-launch-tui", f'shift; exec foot --app-id=setup "$@" --server {NTFY_URL}')
    desktop.press("Return")
    eventually(lambda: desktop.focused_class() == "setup")
    time.sleep(1)
    desktop.type("n")
    eventually((desktop.home / PHONE).exists)
    assert json.loads((desktop.home / PHONE).read_text())["topic"] != settings["topic"]
    desktop.press("Return")
    eventually(lambda: len(desktop.on_the_phone()) == 2)
