import time

import pytest

from tests.support import RELEASED

pytestmark = pytest.mark.quick


@pytest.fixture
def delivered(bare, far, database):
    """This machine has no Hermes. The far one has two profiles, and waits in one."""
    database(far.profile("work")).session("s", title="Plan", cwd="/srv/site")
    far.record_turn("s", "approval", far.gateway().pid)
    bare.receive(far.output())
    return bare


def view(js, status, page, key=""):
    place = js("Places.withKey", status, key)
    return {"status": status, "place": place, "page": page, "unfolded": [], "now": time.time() * 1000}


def test_a_hosts_profiles_follow_this_machines_if_it_has_any(js, delivered):
    def labels(page):
        return [choice["label"] for choice in js("Pages.choices", view(js, delivered.status(), page))]

    assert labels("Now") == ["default@box", "work@box"]
    delivered.install()
    assert (labels("Now"), labels("Usage")) == (["default", "default@box", "work@box"], ["here", "@box"])


def test_its_rows_name_it_and_give_no_folder_to_start_a_session_in(js, delivered):
    now = view(js, delivered.status(), "Now")
    ((item,),) = (section["entries"] for section in js("Pages.upper", now))
    now["status"]["harness"]["attention"][0]["hidden"] = True  # so that its session is listed instead
    ((live,),) = (section["entries"] for section in js("Pages.upper", now))
    assert (item["detail"], live["detail"]) == ("work@box · Plan", "work@box · site")
    assert (item["go"], item["hint"]) == (["go", f"--item={item['key']}"], "copy its command")
    assert live["go"] == ["go", "--session=s", "--profile=work", "--host=box"]
    assert ("session" in item | live, [each["key"] for each in js("Pages.buttons", now)]) == (False, ["test"])


def test_a_quiet_host_shows_its_age_and_nothing_live(js, delivered):
    delivered.clocks["now"] = later = time.time() + 310
    status = delivered.status()
    now, history = (view(js, status, page, "work@box") | {"now": later * 1000} for page in ("Now", "History"))
    assert js("Pages.upper", now) == []
    assert js("Pages.facts", now)[0] == {"label": "@box", "value": "Quiet for 5m", "tone": "dim"}
    assert js("Pages.caveat", history) == "Quiet for 5m. This is what box last reported."
    assert [entry["title"] for entry in js("Pages.upper", history)[0]["entries"]] == ["Plan"]


def test_a_host_with_release_1_0_has_a_week_of_usage_and_no_month(js, bare):
    bare.receive((RELEASED / "1.0/status.json").read_text())
    page = js("Usage.page", bare.harness()["hosts"][0])
    assert (page["days"], [len(chart["bars"]) for chart in page["charts"]]) == ([], [7])


def test_its_setup_note_can_be_hidden_and_opens_no_terminal_here(js, delivered):
    (row,) = js("Rows.setup", delivered.harness())
    assert (row["title"], row["key"] == "setup", "go" in row) == ("Set up the companion on box", False, False)
    delivered.act("hide", row["hides"])
    assert js("Rows.setup", delivered.harness()) == []


def test_its_pause_and_its_problems_are_said(js, bare, far):
    far.write(".hermes/ESTOP", "")
    far.write(".hermes/cron/jobs.json", "{")
    bare.receive(far.output())
    status = bare.status()
    assert [fact["value"] for fact in js("Pages.facts", view(js, status, "Now"))].count("Paused") == 1
    assert js("Format.hostState", status["harness"]["hosts"][0], 0) == "Paused"
    assert "1 source could not be read" in js("Format.tooltip", status, [], "")
