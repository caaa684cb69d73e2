"""Takes screenshots of the widget over sample data, to be looked at by eye. `usual` is preview.png."""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from tests.desktop.driver import COLOURS, Desktop
from tests.support import MARKUP, database
from tests.support.machine import RECORD, ago

DAY = 86_400
LIGHT = {"foreground": "#4c4f69", "background": "#eff1f5", "accent": "#1e66f5", "red": "#d20f39"}
SESSIONS = [
    ("Migrate the billing tables", "cli", 40, 184_000),
    ("Trip to Lisbon in March", "telegram", 1500, 23_000),
    ("Why is the nightly build slow?", "tui", DAY, 412_000),
]


def empty(desktop):
    desktop.start()


def working(desktop):
    desktop.theme(COLOURS | {"accent": COLOURS["foreground"]})
    desktop.start().record_turn("s", "working", desktop.background("sleep", "600"))


def missing(desktop):
    (desktop.bin / "hermes").unlink()
    desktop.start()


def usual(desktop, resolution="1280x900"):
    desktop.settings(notify="off")
    desktop.write(".hermes/config.yaml", "model: nousresearch/hermes-4-405b\n")
    desktop.write(".hermes/plugins/hermes-harness/__init__.py", "")
    desktop.jobs({"name": "Morning digest", "next_run_at": ago(-7 * 3600)})
    store = database.Database(desktop.root)
    earlier = [
        ("", "cron", days * DAY, tokens) for days, tokens in ((2, 96e3), (3, 31e4), (5, 15e4), (6, 24e4))
    ]
    for number, (title, source, age, tokens) in enumerate(SESSIONS + earlier):
        spent = {"input_tokens": tokens, "estimated_cost_usd": tokens * 3e-6, "cost_status": "estimated"}
        store.session(f"s{number}", age, title=title, source=source, model="hermes-4-405b", **spent)
    desktop.start(resolution)
    pid = desktop.background("python3", "-c", "import time; time.sleep(600)", "hermes", "gateway", "run")
    state = {"pid": pid, "gateway_state": "running", "platforms": {"telegram": {"state": "connected"}}}
    desktop.write(".hermes/gateway_state.json", state)
    desktop.record_turn("s0", "approval", pid)
    return store, state


def crowded(desktop, resolution="1280x900"):
    store, state = usual(desktop, resolution)
    for name in ("work", "research", "a-profile-with-a-very-long-name-indeed"):
        desktop.profile(name)
    for number in range(12):
        store.session(f"more{number}", 9 * DAY, title=f"{MARKUP} " * (1 + number % 3))
    store.session("unpriced", 20, title=None, cwd="/srv/website", input_tokens=5e4, model="qwen3:8b")
    error = "The bot token was rejected by the server. Create a new one and run hermes gateway setup."
    state["platforms"]["discord"] = {"state": "fatal", "error_message": error}
    desktop.write(".hermes/gateway_state.json", state)
    failed = {"name": "Back up the notes", "last_status": "error", "last_error": "Script exited with code 2"}
    desktop.jobs(failed, {"next_run_at": ago(7 * 3600)}, {"enabled": False}, *[{}] * 5)
    desktop.write(
        RECORD, {"nodes": {"pi": {"online": True}, "nas": {"online": False}}, "updatedAt": ago(7200)}
    )
    desktop.write(".hermes/.update_check", {"ts": time.time(), "behind": 1, "ver": "0.19.0"})
    desktop.write(".hermes/profiles/work/config.yaml", "model: [")


def scrolled(desktop):
    crowded(desktop)
    desktop.open()
    desktop.select("Open Hermes")


def light(desktop):
    desktop.theme(LIGHT)
    crowded(desktop)


def vertical(desktop):
    desktop.position = "left"
    usual(desktop)


def large(desktop):
    desktop.write(".config/omarchy/shell.toml", "[font]\nbase-size = 18\n")
    crowded(desktop, "1280x720")


def private(desktop):
    usual(desktop)
    desktop.settings(notify="off", privacy=True)


def main(folder, *names):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for scene in (usual, empty, working, missing, crowded, scrolled, light, vertical, large, private):
        if names and scene.__name__ not in names:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            desktop = Desktop(Path(scratch) / "home")
            try:
                scene(desktop)
                if not desktop.widget()["opened"]:
                    desktop.open()
                desktop.point_at({"x": 600, "y": 850, "width": 0, "height": 0})
                time.sleep(1)
                region = "888,0 392x642" if scene is usual else None
                shutil.copy(desktop.screenshot(region=region), f"{folder}/{scene.__name__}.png")
            finally:
                desktop.close()
                print(scene.__name__, *desktop.warnings(), sep="\n  ")


if __name__ == "__main__":
    main(*sys.argv[1:])
