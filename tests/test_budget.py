import time

import pytest


@pytest.fixture
def spend(database):
    store = database()
    store.session("one", None, started_at=time.time())
    return lambda dollars: store.call("one", 1000, cost=dollars)


def notified(machine, *flags, mode="attention"):
    return machine.notify(machine.output("--budget=50", *flags), mode)


def test_each_mark_is_notified_once_and_is_no_attention_item(machine, spend):
    spend(39.99)
    assert notified(machine) == []
    spend(0.01)
    assert notified(machine) == ["Hermes: 80% of the month's budget is spent|$40.00 · 80% of the $50 budget"]
    spend(5)
    assert notified(machine) == []
    spend(10)
    assert notified(machine) == ["Hermes: The month's budget is spent|$55.00 · 110% of the $50 budget"]
    harness = machine.harness("--budget", "50")
    assert (harness["state"], harness["attention"], harness["usage"]["month"]["budgetUsd"]) == (
        "ready",
        [],
        50,
    )
    assert "110% of the $50 budget" in machine.output("--budget=50", "--format=text")


def test_a_status_without_the_budget_does_not_bring_the_notice_back(machine, spend):
    spend(60)
    assert len(notified(machine)) == 1
    machine.clocks["now"] = time.time() + 2
    assert machine.notify() == []
    assert notified(machine) == []


def test_the_next_month_is_notified_again(machine, database, monkeypatch):
    store = database()
    for name, days_ago in (("last", 32), ("this", 0)):
        with monkeypatch.context() as patch:
            patch.setattr("time.time", lambda moment=time.time() - days_ago * 86_400: moment)  # noqa: B008
            store.session(name, None, started_at=time.time())
            store.call(name, 1000, cost=60)
            assert len(machine.notify_here(machine.output("--budget=50"))) == 1


def test_a_private_notice_has_no_amounts(machine, spend):
    spend(45)
    assert notified(machine, "--private") == ["Hermes: 80% of the month's budget is spent|"]
    assert machine.harness("--budget=50", "--private")["usage"]["month"]["budgetUsd"] is None


def test_nothing_is_sent_or_replayed_when_notices_are_off(machine, spend):
    spend(45)
    assert notified(machine, mode="off") + notified(machine) == []


@pytest.mark.parametrize("value", ["", "lots", "0", "-5", "nan", "inf", "1e3", "12,50", "٥", "9" * 400])
def test_a_bad_budget_is_a_wrong_call(machine, value):
    done = machine.run("hermes-status", f"--budget={value}")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "such as 50 or 12.50" in done.stderr
