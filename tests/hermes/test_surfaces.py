"""The back end of the TUI, over stdio, and that of Desktop, over its websocket."""

import json

import pytest

from tests.hermes.back_end import BackEnd
from tests.hermes.driver import causes_of
from tests.hermes.test_stops import SKILL
from tests.support import eventually
from tests.support.machine import SENDER


def start(hermes, surface):
    hermes.enable_companion()
    hermes.machine.program("sudo", "exit 1")
    hermes.machine.program("notify-send", SENDER)
    hermes.machine.write(".hermes/skills/needs-key/SKILL.md", SKILL)
    return BackEnd(hermes, surface, folder=hermes.machine.write("website/README", "").parent)


def news_had_it_been_long(bare):
    status = bare.status()
    status["harness"]["sessions"][0]["turn"]["workSeconds"] = 45
    bare.notify(f"{json.dumps(status)}\n")
    return [entry["cause"] for entry in bare.harness()["news"]]


def activities(harness):
    return sorted(row["activity"] for row in harness["sessions"])


@pytest.mark.parametrize("surface", ["tui", "desktop"])
def test_a_session_asks_finishes_and_is_closed_resumed_and_branched(hermes, bare, surface):
    back_end = start(hermes, surface)
    assert bare.harness()["setup"] is None
    bare.notify()  # nothing is news in the first status
    chat = back_end.create()
    for prompt, kind, answer, cause in [
        ("DANGER", "approval", "deny", "approval"),
        ("SKILL", "secret", "a-key", "password"),
    ]:
        back_end.submit(chat, prompt)
        (item,) = hermes.shows(cause)["attention"]
        assert (item["sessionId"], bool(item["deadline"])) == (chat.id, True)
        back_end.respond(kind, answer)
        assert causes_of(hermes.reaches("finished")) == []
    (session,) = bare.until(lambda harness: activities(harness) == ["idle"])["sessions"]
    folder = str(bare.home / "website") if surface == "tui" else None
    assert (session["surface"], session["pid"], session["cwd"]) == (surface, back_end.pid, folder)
    assert news_had_it_been_long(bare) == ["finished"]

    back_end.request("session.close", session_id=chat.handle)
    (closed,) = bare.until(lambda harness: activities(harness) == ["closed"])["sessions"]
    assert closed["turn"] == session["turn"]

    handle = back_end.request("session.resume", session_id=chat.id, source=surface)["session_id"]
    bare.until(lambda harness: activities(harness) == ["idle"])
    back_end.request("session.branch", session_id=handle)
    rows = bare.until(lambda harness: activities(harness) == ["idle", "idle"])["sessions"]
    assert [row["pid"] for row in rows] == [back_end.pid] * 2
    assert [row["turn"] for row in rows if row["turn"]] == [session["turn"]]


@pytest.mark.parametrize("release", ["0.22.2"])
def test_a_session_is_closed_while_sudo_asks(hermes, bare, release):
    back_end = start(hermes, "desktop")
    chat = back_end.create()
    back_end.submit(chat, "SUDO")
    assert hermes.shows("password")["attention"][0]["deadline"]
    back_end.request("session.close", session_id=chat.handle)
    assert activities(hermes.shows()) == ["closed"]


@pytest.mark.parametrize("release", ["0.19.0"])
def test_a_second_profiles_session_in_desktop_is_listed_once(hermes, bare, release):
    bare.profile("work")
    hermes.configure(".hermes/profiles/work")
    back_end = start(hermes, "desktop")
    chat = back_end.create(profile="work")
    back_end.submit(chat, "hello")
    hermes.reaches("finished")
    eventually(lambda: hermes.query("SELECT 1 FROM sessions"), 60)  # an empty twin, in the default profile
    back_end.submit(chat, "DANGER")
    harness = hermes.shows("approval")
    assert [row["profile"] for row in harness["sessions"] + harness["attention"]] == ["work", "work"]
