"""Going again to what a pager shows opens no second window, unless there is something later to see."""

import shlex
import time

import pytest

from hermes_harness.navigate import terminals
from tests.support import eventually
from tests.support.database import board
from tests.support.machine import ago


def go(machine):
    machine.act("go", "--item", machine.harness()["attention"][0]["id"])


def opened(desk, count=1):
    """Runs the command of the latest launch in a window, and returns that window's address."""
    eventually(lambda: len(desk.launches()) == count)
    return desk.window(*desk.launches()[-1][1:-1].split("]["))[0]


def undelivered(machine, age, error):
    machine.jobs({"last_status": "ok", "last_run_at": ago(age), "last_delivery_error": error})
    machine.write(".hermes/logs/gateway.log", error)


@pytest.mark.parametrize("has_notifier", [True, False])
def test_a_log_is_opened_again_only_for_a_later_failure(machine, desk, has_notifier):
    undelivered(machine, 60, "refused")
    go(machine)
    first = opened(desk)
    machine.write(".hermes/logs/gateway.log", "refused, and some chatter")
    go(machine)
    assert (desk.focused(), len(desk.launches())) == ([first], 1)

    time.sleep(0.1 if has_notifier else 1.1)  # Hermes's own times are in whole seconds
    undelivered(machine, 30 if has_notifier else 0, "unreachable")
    if has_notifier:
        machine.notify(mode="off")
    go(machine)
    second = opened(desk, 2)
    go(machine)
    assert (desk.focused(), len(desk.launches())) == ([first, second], 2)


def test_a_task_is_shown_once(machine, desk):
    board(machine.root / "kanban.db", ("t1", "One", None, "blocked"))
    go(machine)
    address = opened(desk)
    go(machine)
    assert (desk.focused(), len(desk.launches())) == ([address], 1)


@pytest.mark.parametrize(
    ("running", "app_id", "is_reused"),
    [
        ("sleep 601", terminals.OTHER, True),
        ("sleep 602", terminals.OTHER, False),
        ("env HERMES_HOME=/elsewhere sleep 601", terminals.OTHER, False),
        ("sleep 601", terminals.HERMES, False),
    ],
)
def test_only_the_same_command_for_the_same_home_is_reused(machine, desk, running, app_id, is_reused):
    address, _ = desk.window(*shlex.split(running))
    terminals.open_on(machine.environment(), ["env", "A=b", "sleep", "601"], app_id=app_id)
    assert desk.focused() == [address] * is_reused
    assert is_reused or desk.launches()
