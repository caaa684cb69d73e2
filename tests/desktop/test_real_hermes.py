"""The widget, a terminal and real Hermes together."""

import json
import time

import pytest

from tests.desktop import scenes
from tests.desktop.driver import MIDDLE, MODEL_PORT, PLUGIN, REAL_OMARCHY, count, texts
from tests.support import STORE, eventually, model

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


@pytest.mark.parametrize("release", ["0.19.0", "0.22.2"])
def test_two_approvals_in_one_session_have_a_toast_each_until_each_is_answered(desktop, release):
    if release == "0.22.2" and not (STORE / "hermes-0.22.2/ready").exists():
        pytest.skip("no real Hermes 0.22.2: run `scripts/provision hermes-0.22`")
    desktop.use_real_hermes(
        release,
        plugins={"enabled": ["hermes-harness"]},
        platforms={"ntfy": {"enabled": True}},
        platform_toolsets={"ntfy": ["terminal", "delegation"]},
    )
    desktop.write(".hermes/.env", model.chat_settings(MODEL_PORT))
    desktop.variables |= model.CHAT_KEY
    desktop.service = "omarchy" if REAL_OMARCHY else "mako"
    desktop.start().sh(f"{PLUGIN}/scripts/hermes-companion", "install")
    desktop.click(button=MIDDLE)
    desktop.background("hermes", "gateway", "run")
    desktop.say("BOTH")
    (first,) = eventually(desktop.toasts, 180)
    (second,) = eventually(lambda: set(desktop.toasts()) - {first}, 60)
    assert count(desktop.widget()) == 2
    desktop.say("/deny")  # which answers the oldest
    eventually(lambda: desktop.toasts() == [second])
    desktop.say("/approve")
    eventually(lambda: desktop.toasts() == [])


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
    assert count(desktop.until(lambda widget: not widget["ringed"])) == 1
    eventually(
        lambda: [each.partition(" (")[0] for each in desktop.toasts()] == ["Hermes: Turn lost in a crash"]
    )


def test_a_user_who_is_away_is_called_back_and_later_walks_through_what_they_missed(desktop):
    desktop.use_real_hermes(approvals={"mode": "manual", "timeout": 15})
    desktop.settings(refreshIntervalSec=300)  # so that the reminder needs a timer of its own
    desktop.service = "omarchy" if REAL_OMARCHY else "mako"
    desktop.program("pw-play", 'echo >>"$HOME/sounds"')
    hook = desktop.write(".config/hermes-harness/hooks/notice", '#!/bin/sh\ncat >>"$HOME/pushes"\n')
    hook.chmod(0o755)
    real = 'PATH=${PATH#*:} exec omarchy-shell "$@"'  # whose lock screen needs Hyprland
    desktop.program("omarchy-shell", f'[ "$*" = "lock isLocked" ] && exec cat "$HOME/locked"; {real}')
    desktop.write("locked", "true")
    desktop.start().open_hermes_in_tmux()
    desktop.type_in_tmux("DANGER")
    eventually(lambda: len(desktop.lines("pushes")) == 4, 90)
    pushes = {
        (each["cause"], each["event"], each["away"]) for each in map(json.loads, desktop.lines("pushes"))
    }
    events = [("approval", event, True) for event in ("raised", "reminder", "ended")]
    assert (pushes, len(desktop.lines("sounds"))) == ({*events, ("missed", "raised", True)}, 2)

    desktop.sh("hermes", "cron", "create", "every 1h", "a digest", "--name", "Digest")
    (job,) = json.loads(desktop.sh(f"{PLUGIN}/scripts/hermes-status"))["harness"]["cron"]
    desktop.sh("hermes", "cron", "run", job["id"])
    desktop.sh("hermes", "cron", "tick")
    desktop.write("locked", "false")
    desktop.restart_shell()
    desktop.open()
    for text in ("Approval missed", "Job has a result"):
        desktop.shows(text)
    assert "Now over" not in " ".join(texts(desktop.widget()))
    desktop.press("Escape")
    for app_id in ("tmux", "org.omarchy.terminal"):
        desktop.harness_command("go")
        eventually(lambda: desktop.focused_class() == app_id)  # noqa: B023
    desktop.until(lambda widget: "unread" not in widget["tooltip"])


def test_five_sessions_in_three_repositories_fit_a_small_screen_and_one_key_leads_to_each_mark(desktop):
    def pane(window):
        return desktop.sh("tmux", "capture-pane", "-p", "-t", window)

    chats = {
        "a": ("acme/api", "hermes", "hello"),
        "b": ("acme/api", "hermes -w", "HANG"),
        "c": ("client/api", "hermes", "DANGER"),
        "d": ("website", "hermes", "hello"),
        "e": ("website", "hermes", "FAIL"),
    }
    desktop.use_real_hermes(approvals={"mode": "manual", "timeout": 300})
    desktop.settings(notify="off")
    desktop.screen = "1366x768"
    desktop.start().sh(f"{PLUGIN}/scripts/hermes-companion", "install", "--enable", "--yes")
    scenes.repositories(desktop)
    desktop.terminal("tmux", "tmux", "new-session", "-s", "dev")
    eventually(lambda: desktop.call("tmux", "has-session")[0] == 0)
    for window, (folder, command, _) in chats.items():
        desktop.sh("tmux", "new-window", "-d", "-n", window, "-c", f"/home/user/{folder}", command)
    eventually(lambda: all("❯" in pane(window) for window in chats), 240)
    desktop.open()
    desktop.shows("5 Hermeses are open")
    for window, (_, _, prompt) in chats.items():
        desktop.type_in_tmux(prompt, window)
    desktop.shows("1 WAITING, 1 WORKING, 2 DONE, 1 FAULT", 120)
    widget = desktop.widget()
    projects = [label["text"] for label in widget["panel"] if label["text"].endswith(("api", "website"))]
    assert (projects[0], sorted(projects[1:])) == ("client/api", ["acme/api"] * 2 + ["website"] * 2)
    assert "hermes/hermes-" in " ".join(texts(widget))
    assert all(label["inView"] for label in widget["panel"])

    desktop.press("Escape")
    visited = []
    for _ in range(4):
        desktop.harness_command("go")
        visited.append(desktop.sh("tmux", "display", "-p", "-t", "dev:", "#W").strip())
    assert (visited[0], sorted(visited)) == ("c", ["a", "c", "d", "e"])
    desktop.until(lambda widget: widget["tooltip"].startswith("Hermes: 1 waiting, 1 working, 1 fault"))
