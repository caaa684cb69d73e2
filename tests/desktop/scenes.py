"""Takes screenshots of each page over sample data, to be looked at by eye. `returning` is preview.png.

A scene's name may be followed by settings, as in `usual+light+side`.
"""

import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

from hermes_harness.alerts import ledger
from hermes_harness.alerts.alert import Alert, Subject
from tests.desktop.driver import AGENTS, COLOURS, PLUGIN, Desktop, texts
from tests.support import MARKUP, executions
from tests.support.callbacks import PHONE
from tests.support.machine import RECORD, Machine, ago

DAY = 86_400
LIGHT = {"foreground": "#4c4f69", "background": "#eff1f5", "accent": "#1e66f5", "red": "#d20f39"}
LUMON = {"foreground": "#d6e2ee", "background": "#16242d", "accent": "#8bc9eb", "red": "#4d86b0"}
HACKERMAN = {"foreground": "#ddf7ff", "background": "#0b0c16", "accent": "#82fb9c", "red": "#50f872"}
ENABLED = "plugins: {enabled: [hermes-harness]}\n"
FAILED = {
    "name": "Back up the notes",
    "schedule_display": "every 120m",
    "last_status": "error",
    "last_error": "Script exited with code 2\nstderr:\ntar: No space left on device",
    "last_run_at": ago(2400),
}


def context(tokens):
    return {"context": {"tokens": tokens, "limit": 128_000}}


LIVE = [
    (
        "work",
        "Migrate the billing tables",
        "acme/api",
        {"state": "approval", "age": 42, "seconds": 130, "reason": "recursive delete"} | context(71_000),
    ),
    ("default", "Trip to Lisbon in March", None, {"state": "question", "age": 200}),
    (
        "work",
        "Why is the nightly build slow?",
        "acme/api/.worktrees/hermes-5c1e9a07",
        {"state": "working", "age": 430, "tool": "terminal", "yolo": True} | context(115_000),
    ),
    (
        "work",
        "Survey of vector indexes",
        "client/api",
        {"state": "working", "age": 35, "tool": "web_search"} | context(30_000),
    ),
    (
        "default",
        "Rewrite the landing page",
        "website",
        {"state": "finished", "age": 400, "seconds": 260} | context(52_000),
    ),
]
EARLIER = [
    "Fix the contact form",
    "Compress the images",
    "Plan the spring newsletter",
    "Move the blog",
    "Renew the certificate",
]


NEWS = [
    ("finished", "Finished after 12m", "Fix the contact form"),
    ("job-result", "Job has a result", "Morning digest"),
    ("over", "Now over: Gateway died", ""),
]


def empty(desktop):
    desktop.start()


def working(desktop):
    desktop.theme(COLOURS | {"accent": COLOURS["foreground"]})
    desktop.start().record_turn("s", "working", desktop.background("sleep", "600"))


def failing(desktop):
    """Hermes is ready, and the push of a job's failure could not be sent."""
    desktop.write(PHONE, {"version": 1, "server": "http://127.0.0.1:1", "topic": "unused"})
    ledger.note_outcome(
        desktop.environment(), "phone", "https://ntfy.sh cannot be reached (no answer within 8 s)"
    )
    desktop.start()


def missing(desktop):
    (desktop.bin / "hermes").unlink()
    desktop.start()


def repositories(desktop):
    for folder, branch in (("acme/api", "billing"), ("client/api", "main"), ("website", "relaunch")):
        desktop.sh("git", "init", "-q", "-b", branch, folder)
    git = ("git", "-C", "acme/api", "-c", "user.name=u", "-c", "user.email=u@localhost")
    desktop.sh(*git, "commit", "-q", "--allow-empty", "-m", "Start")
    desktop.sh(*git, "worktree", "add", "-q", "-b", "hermes/hermes-5c1e9a07", ".worktrees/hermes-5c1e9a07")


def usual(desktop):
    """Five open sessions in three repositories and a worktree, and three things that need the user."""
    desktop.settings(notify="off")
    desktop.write(PHONE, {"version": 1, "server": "http://127.0.0.1:1", "topic": "unused"})
    desktop.write(".hermes/config.yaml", f"model: nousresearch/hermes-4-405b\n{ENABLED}")
    digest = {"name": "Morning digest", "schedule_display": "0 7 * * *", "last_run_at": ago(17 * 3600)}
    desktop.jobs(digest | {"next_run_at": ago(-7 * 3600)}, FAILED)
    stores = {"default": desktop.database()}
    for name in ("research", "work"):
        stores[name] = desktop.database(desktop.write(f".hermes/profiles/{name}/config.yaml", ENABLED).parent)
    desktop.start().sh(f"{PLUGIN}/scripts/hermes-companion", "install")
    repositories(desktop)
    desktop.sh("tmux", "new-session", "-d", "-s", "dev", "sleep 600")
    pid = desktop.background("python3", "-c", "import time; time.sleep(600)", "hermes", "gateway", "run")
    state = {"pid": pid, "gateway_state": "running", "platforms": {"telegram": {"state": "connected"}}}
    desktop.write(".hermes/gateway_state.json", state)
    executions.record(desktop.root, *["completed"] * 6, "failed", *["completed"] * 3, age=17 * 3600, gap=DAY)
    executions.record(desktop.root, "running", age=240, pid=pid)
    executions.record(desktop.root, *["completed"] * 7, *["failed"] * 3, job="job1", age=2400, gap=7200)
    for number, (profile, title, folder, turn) in enumerate(LIVE):
        row = {
            "title": title,
            "cwd": folder and f"/home/user/{folder}",
            "source": "cli" if folder else "telegram",
        }
        stores[profile].session(f"s{number}", turn["age"], **row, **spent(60_000))
        in_tmux = ("tmux", "new-window", "-d", "-P", "-F", "#{pane_pid}", "sleep 600")
        holder = int(desktop.sh(*in_tmux)) if folder else pid
        desktop.record_turn(f"s{number}", pid=holder, platform=row["source"], **turn)
    for days, title in enumerate(EARLIER, start=1):
        stores["default"].session(
            f"old{days}",
            days * DAY,
            title=title,
            cwd="/home/user/website",
            **spent(days % 4 * 97_000 + 41_000),
        )
    (finished,) = [
        row["turn"]["id"]
        for row in json.loads(desktop.sh(f"{PLUGIN}/scripts/hermes-status"))["harness"]["sessions"]
        if row["id"] == "s4"
    ]
    time.sleep(1)
    add_alerts(
        desktop, [Alert(f"finished:{finished}", "news", "short-turn", "", time.time(), is_unseen=True)]
    )
    return stores["default"], state


def spent(tokens):
    return {
        "model": "hermes-4-405b",
        "input_tokens": tokens,
        "estimated_cost_usd": tokens * 3e-6,
        "cost_status": "estimated",
    }


def budgeted(desktop):
    """Two months of use, on four models: one has the user's own price, and one has none."""
    store, _ = usual(desktop)
    desktop.settings(notify="off", monthlyBudgetUsd=25)
    desktop.write(".config/hermes-harness/prices.yaml", "acme-large: {input: 3, output: 15}")
    store.session("own", 600, title="Translate the shop", input_tokens=210_000, model="acme-large")
    for days in range(60):
        row = spent((1 + days * 7 % 11) * 24_000) | {
            "output_tokens": 9000,
            "cache_read_tokens": days * 7 % 11 * 40_000,
            "cwd": f"/home/user/{('website', 'acme/api', 'client/api')[days % 3]}",
            "model": ("hermes-4-405b", "anthropic/claude-sonnet-4.5")[days % 2],
        }
        store.session(f"cron_job{days % 2}_20270101_{days:06}", days * DAY + 900, source="cron", **row)
    store.session("local", 3600, source="cron", input_tokens=480_000, model="qwen3:8b")
    limits = [
        {"label": "5 hours", "percent": 0.92, "resetsAt": ago(-5400)},
        {"label": "Week", "percent": 0.41, "resetsAt": ago(-3 * DAY)},
    ]
    desktop.write(
        RECORD, {"limits": limits, "balance": {"remaining": 12.5, "funded": 20}, "updatedAt": ago(420)}
    )


def halted(desktop):
    """A goal at work and a paused one, a rate limit, a lost turn, and a gateway that is not watched."""
    desktop.settings(notify="off")
    desktop.write(".hermes/config.yaml", f"model: nousresearch/hermes-4-405b\n{ENABLED}")
    desktop.start().sh(f"{PLUGIN}/scripts/hermes-companion", "install")
    pid = desktop.background("python3", "-c", "import time; time.sleep(600)", "hermes", "gateway", "run")
    desktop.write(".hermes/gateway_state.json", {"pid": pid, "gateway_state": "running"})
    store = desktop.database()
    for number, title in enumerate(EARLIER[:4]):
        store.session(f"s{number}", 40 + number, title=title, cwd="/home/user/website")
    store.goal("s0")
    store.lease("s0", pid)
    store.goal("s1", "paused", paused_reason="turn budget exhausted (20/20)", turns_used=20)
    store.lease("s2", pid)
    desktop.log_error("Retrying API call in 300.0s (attempt 1/3) error=429", session="s2")
    store.lease("s3", 99_999)


def returning(desktop):
    """A usual day, with three pieces of news, on a small screen."""
    desktop.screen = "1366x768"
    usual(desktop)
    add_news(desktop, NEWS)


def flooded(desktop):
    crowded(desktop)
    add_news(desktop, NEWS * 4)


def add_alerts(desktop, alerts):
    """Stores them in place of any with the same id."""

    def added(stored):
        others = [each for each in stored.alerts if each.id not in {alert.id for alert in alerts}]
        return stored._replace(alerts=others + alerts)

    ledger.STORE.edit(desktop.environment(), added)


def add_news(desktop, entries):
    usual = {"action": "Go to the session", "destination": "session", "is_listed": True}
    news = [
        Alert(
            f"n{number}",
            "news",
            cause,
            title,
            0,
            detail=detail,
            at=time.time() - 300 - number * 2000,
            subject=Subject(
                profile="default",
                session_id=f"old{number + 1}" if cause == "finished" else None,
                job_id="job0" if cause == "job-result" else None,
            ),
            **usual,
        )
        for number, (cause, title, detail) in enumerate(entries)
    ]
    add_alerts(desktop, news)


def keys(desktop):
    desktop.start().open()
    desktop.press("question")


def searching(desktop):
    usual(desktop)
    desktop.open()
    desktop.press("slash", "w", "e", "b")


def agents(desktop):
    """Omarchy's own panel, to compare with."""
    desktop.add_agents_panel()
    desktop.start()
    time.sleep(2)
    desktop.sh("qs", "ipc", "-p", "/opt/omarchy/shell", "call", AGENTS, "open")


def crowded(desktop):
    store, state = usual(desktop)
    for name in ("play", "a-profile-with-a-very-long-name-indeed"):
        desktop.profile(name)
    for number in range(12):
        store.session(f"more{number}", 9 * DAY, title=f"{MARKUP} " * (1 + number % 3))
    store.session("unpriced", 20, title=None, cwd="/srv/website", input_tokens=5e4, model="qwen3:8b")
    error = "The bot token was rejected by the server. Create a new one and run hermes gateway setup."
    state["platforms"]["discord"] = {"state": "fatal", "error_message": error}
    desktop.write(".hermes/gateway_state.json", state)
    desktop.jobs(FAILED, {"next_run_at": ago(7 * 3600)}, {"enabled": False}, *[{}] * 5)
    desktop.write(
        RECORD, {"nodes": {"pi": {"online": True}, "nas": {"online": False}}, "updatedAt": ago(7200)}
    )
    desktop.write(".hermes/.update_check", {"ts": time.time(), "behind": 1, "ver": "0.19.0"})
    desktop.write(".hermes/profiles/work/config.yaml", "model: [")


def scrolled(desktop):
    crowded(desktop)
    desktop.open()
    desktop.select("Open Hermes")


def large(desktop):
    desktop.write(".config/omarchy/shell.toml", "[font]\nbase-size = 18\n")
    desktop.screen = "1280x720"
    crowded(desktop)


def private(desktop):
    usual(desktop)
    desktop.settings(notify="off", privacy=True)


def deliver(desktop, name, age=0):
    """A machine with a gateway, an approval, a running turn and a failed job."""
    far = Machine(desktop.home.with_name(name)).install()
    far.write(".hermes/config.yaml", f"model: anthropic/claude-sonnet-4.5\n{ENABLED}")
    far.run("hermes-companion", "install")
    far.jobs({"name": "Check the backups"}, FAILED)
    pid = far.gateway(platforms={"discord": {"state": "connected"}}).pid
    store = far.database()
    for title, state in (("Rotate the logs", "approval"), ("Summarise the inbox", "working")):
        store.session(state, 60 + age, title=title, source="discord", **spent(90_000))
        store.lease(state, pid)
        far.record_turn(state, state, pid, age=25, platform="discord")
    desktop.write("line", far.output())
    far.close()
    desktop.sh("sh", "-c", f"{PLUGIN}/scripts/hermes-harness receive {name} <line")
    path = desktop.home / f".local/state/hermes-harness/hosts/{name}.json"
    desktop.write(path, json.loads(path.read_text()) | {"receivedAt": time.time() - age})


def hosts(desktop):
    usual(desktop)
    deliver(desktop, "box")
    deliver(desktop, "nas", age=7200)


def host_alone(age):
    def scene(desktop):
        desktop.settings(notify="off")
        missing(desktop)
        deliver(desktop, "box", age)

    return scene


ONE_PAGE = (returning, flooded, keys, halted, working, failing, missing, scrolled, searching, agents)
SCENES = {
    scene.__name__: scene for scene in (usual, empty, crowded, large, private, budgeted, hosts, *ONE_PAGE)
}
SCENES |= {"host": host_alone(0), "quiet": host_alone(7200)}
SETTINGS = {
    "light": lambda desktop: desktop.theme(LIGHT),
    "lumon": lambda desktop: desktop.theme(LUMON),
    "hackerman": lambda desktop: desktop.theme(HACKERMAN),
    "side": lambda desktop: setattr(desktop, "position", "left"),
    "small": lambda desktop: setattr(desktop, "screen", "1366x768"),
    "scaled": lambda desktop: setattr(desktop, "screen", "1920x1080 scale 2"),
}


def shoot(desktop, scene, stem):
    scene(desktop)
    if not desktop.widget()["opened"] and scene is not agents:
        desktop.open()
    desktop.point_at({"x": 500, "y": 500, "width": 0, "height": 0})
    region = "924,0 442x768" if scene is returning else None
    pages = [""] if scene in ONE_PAGE else ["", "-history", "-usage", "-jobs"]
    for number, page in enumerate(pages, start=1):
        if page:
            desktop.press(str(number))
        time.sleep(1)
        shutil.copy(desktop.screenshot(region=region), f"{stem}{page}.png")
    if scene is budgeted:
        desktop.press("3", *["j"] * 7)
        time.sleep(1)
        shutil.copy(desktop.screenshot(), f"{stem}-usage-end.png")
        desktop.press("3", "bracketleft")
        desktop.until(lambda widget: "COSTLIEST" in texts(widget))
        shutil.copy(desktop.screenshot(), f"{stem}-last-month.png")


def main(folder, *names):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name in names or SCENES:
        with tempfile.TemporaryDirectory() as scratch:
            desktop = Desktop(Path(scratch) / "home")
            try:
                scene, *settings = name.split("+")
                for setting in settings:
                    SETTINGS[setting](desktop)
                desktop.settings()
                shoot(desktop, SCENES[scene], f"{folder}/{name}")
            finally:
                desktop.close()
                print(name, *desktop.warnings(), sep="\n  ")


if __name__ == "__main__":
    main(*sys.argv[1:])
