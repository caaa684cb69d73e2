import json
import time

import pytest

from tests.support.panel import frame, hints, row_of

pytestmark = pytest.mark.quick


@pytest.fixture
def delivered(bare, far, database):
    """This machine has no Hermes. The far one has two profiles, and waits in one."""
    database(far.profile("work")).session("s", title="Plan", cwd="/srv/site")
    far.record_turn("s", "approval", far.gateway().pid)
    bare.receive(far.output())
    return bare


def test_a_hosts_profiles_follow_this_machines_if_it_has_any(delivered):
    def labels(page):
        return [choice.label for choice in frame(delivered).pages[page].choices]

    assert labels("Now") == ["default@box", "work@box"]
    delivered.install()
    assert (labels("Now"), labels("Usage")) == (["default", "default@box", "work@box"], ["here", "@box"])


def test_its_rows_name_it_and_give_no_folder_to_start_a_session_in(delivered):
    item = row_of(frame(delivered).pages["Now"], "Plan")
    delivered.act(*item.dismiss)  # which leaves its session
    shown = frame(delivered)
    live = row_of(shown.pages["Now"], "Plan")
    assert (item.key, item.lead, item.detail) == (live.key, "site", "@box")
    assert (item.go, hints(item)) == (["go", f"--item={item.dismiss[1]}"], "↵ copy its command · x hide")
    assert live.go == ["go", "--session=s", "--profile=work", "--host=box"]
    assert item.new_here + live.new_here + shown.new_session + shown.buttons == []


def test_a_quiet_host_shows_its_age_and_nothing_live(delivered):
    delivered.clocks["now"] = time.time() + 310
    pages = frame(delivered, "work@box").pages
    assert (pages["Now"].upper, pages["Now"].facts[0]) == ([], ("@box", "Quiet for 5m", "dim", ""))
    assert pages["History"].caveat == "Quiet for 5m. This is what box last reported."
    assert [entry.title for day in pages["History"].upper for entry in day.entries] == ["Plan"]
    assert not pages["History"].older_of


def test_a_stored_report_of_release_1_0_has_a_week_of_usage_and_no_month(delivered):
    path = delivered.home / ".local/state/hermes-harness/hosts/box.json"
    stored = json.loads(path.read_text())
    stored["report"]["usage"]["month"] = stored["report"]["unjudged"] = None
    path.write_text(json.dumps(stored))
    page = frame(delivered).pages["Usage"].usage
    assert (page.days, [len(chart.bars) for chart in page.charts]) == ([], [7])


def test_its_setup_note_can_be_hidden_and_opens_no_terminal_here(delivered):
    delivered.act("hide", "phone:offer")
    row = row_of(frame(delivered).pages["Now"], "Set up the companion on box")
    assert (row.key == "setup", row.go) == (False, [])
    delivered.act(*row.dismiss)
    assert row_of(frame(delivered).pages["Now"], row.title).restore == ["unhide", row.key]


def test_its_pause_and_its_problems_are_said(bare, far):
    far.write(".hermes/ESTOP", "")
    far.write(".hermes/cron/jobs.json", "{")
    bare.receive(far.output())
    shown = frame(bare)
    assert [fact.label for fact in shown.pages["Now"].facts if fact.value == "Paused"] == ["@box"]
    assert "1 source could not be read" in shown.tooltip
