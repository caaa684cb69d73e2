import pytest


@pytest.fixture(autouse=True)
def profiles(machine):
    machine.write(".hermes/config.yaml", "model: of-default")
    machine.profile("work", "of-work")
    machine.profile("play", "of-play")


@pytest.mark.parametrize(
    ("sticky", "variable", "args", "selected"),
    [
        (None, None, [], "default"),
        ("", None, [], "default"),
        ("\ufeffwork\r\n", None, [], "work"),
        ("work\n", ".hermes", [], "work"),
        ("work\n", ".hermes/profiles/play/", [], "play"),
        ("work\n", ".hermes/profiles/play", ["--profile", "default"], "default"),
    ],
)
def test_the_selection_follows_hermes(machine, sticky, variable, args, selected):
    if sticky is not None:
        machine.write(".hermes/active_profile", sticky)
    if variable:
        machine.env["HERMES_HOME"] = f"{machine.home}/{variable}"
    status = machine.status(*args)
    assert (status["harness"]["profile"], status["activeModel"]) == (selected, f"of-{selected}")
    assert [profile["name"] for profile in status["harness"]["profiles"]] == ["default", "play", "work"]


def test_the_core_session_is_the_selected_profiles(machine, database):
    database().session("newer", 1)
    database(machine.root / "profiles/work").session("older", 100)
    machine.write(".hermes/active_profile", "work\n")
    status = machine.status()
    assert status["currentSessionId"] == "older"
    assert [(row["id"], row["profile"]) for row in status["harness"]["sessions"]] == [
        ("newer", "default"),
        ("older", "work"),
    ]


def test_deleted_empty_and_misnamed_folders_are_not_profiles(machine):
    machine.write(".hermes/profiles/.deleted/play", "")
    machine.write(".hermes/profiles/leftover/logs/agent.log", "")
    machine.profile("Not Valid")
    assert [profile["name"] for profile in machine.harness()["profiles"]] == ["default", "work"]


def test_a_sticky_profile_that_is_gone_is_a_problem(machine):
    machine.write(".hermes/active_profile", "gone\n")
    assert "does not exist" in machine.problem("profiles")
    assert machine.harness()["profile"] == "default"


def test_a_custom_home_is_its_own_root(machine):
    machine.env["HERMES_HOME"] = str(machine.write("odd ?#% home/config.yaml", "model: custom").parent)
    assert [profile["model"] for profile in machine.harness()["profiles"]] == ["custom"]


def test_profiles_past_the_limit_are_refused_but_can_be_selected(machine):
    for number in range(200):
        machine.profile(f"p{number}")
    assert "limit of 200" in machine.problem("profiles")
    assert machine.status("--profile", "work")["activeModel"] == "of-work"


def test_a_pause_holds_for_its_profile_or_from_the_root_for_all(machine):
    machine.write(".hermes/profiles/work/ESTOP", "")
    assert [profile["paused"] for profile in machine.harness()["profiles"]] == [False, False, True]
    machine.write(".hermes/ESTOP", {"reason": "holiday"})
    assert machine.harness("--profile", "play")["paused"]
