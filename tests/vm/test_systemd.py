"""What is said of a gateway at every step of its life under real systemd."""

import itertools

import pytest

from tests.vm.driver import gateway_of, is_up, items_of

ALARM_SECONDS = 150  # the rules wait for missed heartbeats before they call it a loop


def all_items(samples):
    return [item for status in samples for item in items_of(status)]


def shown(samples, field):
    """The distinct lists of items in these samples, by one field. A flicker adds the empty one."""
    return {tuple(item[field] for item in items_of(status)) for status in samples}


def job_of(status):
    (job,) = status["harness"]["cron"]
    return job


def test_an_install_is_quiet_until_the_gateway_runs(hermes):
    hermes.remove_user_unit()
    before = hermes.status()
    assert before["gatewayState"] == "not-installed"

    hermes.install_user_unit()
    installed = hermes.status()
    assert installed["gatewayState"] == "stopped"

    hermes.systemctl("start")
    *loading, running = hermes.watch(is_up)
    assert loading
    assert all_items([before, installed, *loading, running]) == []
    assert running["gatewayState"] == "active"
    assert gateway_of(running)["pid"] == int(hermes.unit("MainPID"))


def test_a_stop_when_idle_is_no_alarm(service):
    service.start()
    service.systemctl("stop")
    samples = service.watch_ending()
    assert all_items(samples) == []
    assert samples[-1]["gatewayState"] == "stopped"
    assert gateway_of(samples[-1])["running"] is False


# An approval can hold the process until systemd kills it.
@pytest.mark.parametrize("prompt", ["SLOW", "DANGER"])
def test_a_stop_during_a_turn_is_no_alarm(guest, service, prompt):
    service.start()
    service.begin_turn(prompt)
    service.systemctl("stop")
    samples = service.watch_ending()
    assert ".clean_shutdown" not in guest.run("ls -A .hermes")
    assert all_items(samples) == []
    assert samples[-1]["gatewayState"] == "stopped"
    assert gateway_of(samples[-1])["running"] is False


def test_one_restart_after_a_kill_is_no_alarm(guest, service):
    service.start()
    killed = int(service.unit("MainPID"))
    guest.run(f"kill -9 {killed}")
    *down, running = service.watch(lambda status: is_up(status) and gateway_of(status)["pid"] != killed)
    assert down
    assert all_items([*down, running]) == []
    assert service.restarts() == 1


def test_a_crash_loop_is_one_steady_alarm_until_it_is_mended(service):
    service.start()
    service.remove_python()
    service.systemctl("restart")
    alarmed = service.watch(items_of, ALARM_SECONDS)[-1]
    samples = [alarmed, *service.watch_restarts(10)]
    assert shown(samples, "kind") == {("gateway",)}
    assert shown(samples, "cause") == {("crash-loop",)}
    assert len(shown(samples, "id")) == 1
    assert {gateway_of(status)["fault"] for status in samples} == {"unit-failed"}

    service.mend_python()
    mended = service.watch(lambda status: is_up(status) and not items_of(status))[-1]
    assert gateway_of(mended)["fault"] is None
    assert items_of(service.status()) == []


def test_a_stop_ends_the_alarm_of_a_crash_loop(service):
    service.remove_python()
    service.systemctl("start")
    (item,) = items_of(service.watch(items_of, ALARM_SECONDS)[-1])
    assert (item["kind"], item["cause"]) == ("gateway", "crash-loop")

    service.systemctl("stop")
    stopped = service.watch_ending()[-1]
    assert items_of(stopped) == []
    assert stopped["gatewayState"] == "stopped"


def test_a_config_that_hermes_gives_up_on_is_a_lasting_alarm(service):
    service.configure(weixin={"enabled": True})
    service.systemctl("start")
    alarmed = service.watch(lambda status: gateway_of(status)["fault"])[-1]
    samples = [alarmed, *service.watch_ending()]
    assert service.unit("ExecMainStatus") == "78"
    assert shown(samples, "kind") == {("gateway",)}
    assert len(shown(samples, "id")) == 1
    assert gateway_of(samples[-1])["fault"] == "start-failed"
    assert "WEIXIN_TOKEN is required" in gateway_of(samples[-1])["exitReason"]


def test_a_config_that_hermes_refuses_again_and_again_is_a_lasting_alarm(service):
    """On this one it exits 0, so systemd restarts it for ever."""
    service.configure(weixin={"enabled": True, "extra": {"dm_policy": "open"}})
    service.systemctl("start")
    alarmed = service.watch(items_of)[-1]
    samples = [alarmed, *service.watch_restarts(3)]
    assert shown(samples, "kind") == {("gateway",)}
    assert gateway_of(alarmed)["fault"] == "start-failed"
    assert gateway_of(samples[-1])["cause"] == "crash-loop"
    ids = [item["id"] for item in all_items(samples)]
    assert len(list(itertools.groupby(ids))) <= 2  # it may change once, when the cause does


def test_a_job_that_is_due_at_boot_waits_quietly_for_a_system_unit(guest, hermes):
    hermes.remove_user_unit()
    hermes.install_system_unit()
    hermes.add_job()
    due = job_of(hermes.status())["nextRunAt"]

    guest.reboot(hours=3)
    hermes.start_model()
    samples = hermes.watch(lambda status: is_up(status) and job_of(status)["nextRunAt"] != due)
    assert samples[0]["harness"]["generatedAt"] > due
    assert not is_up(samples[0])
    assert all_items(samples) == []
    assert samples[-1]["gatewayState"] == "not-installed"


def test_a_suspend_of_hours_is_no_alarm(guest, service):
    service.add_job()
    service.start()
    # Just after a tick, so that the first sample on waking comes before the next one.
    guest.wait_for("test -e .hermes/cron/ticker_last_success")
    before = service.status()
    due = job_of(before)["nextRunAt"]

    guest.suspend(hours=3)
    *late, caught_up = service.watch(lambda status: job_of(status)["nextRunAt"] != due)
    assert late[0]["harness"]["generatedAt"] > due
    assert all_items([*late, caught_up]) == []
    assert {gateway_of(status)["running"] for status in [*late, caught_up]} == {True}
    assert gateway_of(caught_up)["pid"] == gateway_of(before)["pid"]
