import time

from tests.desktop.driver import PLUGIN, texts
from tests.support import eventually

# Before the real command: logs each search, and makes the one for "slow" last until it is let go.
DELAY = """import io, json, os, sys, time
if sys.argv[1:] == ["find-for-panel"]:  # so the words are in no argument
    line = sys.stdin.buffer.readline()
    sys.stdin = io.TextIOWrapper(io.BytesIO(line))
    query = json.loads(line)["query"]
    print(query, file=open("/home/user/searches", "a"), flush=True)
    while query == "slow" and not os.path.exists("/home/user/go"):
        time.sleep(0.05)
"""


def furnished(desktop, database):
    store = database(searchable=True)
    store.session("old", 9e6, title="An old talk")
    store.message("old", 9e6, "user", 'SECRET "hjkl x" 100%')
    store.session("snail", 8e6, title="A slow one")
    for number in range(20):
        store.session(f"new{number}", title=f"Chat {number}")
    script = desktop.home / PLUGIN / "scripts/hermes-harness"
    script.write_text(script.read_text().replace("import os\n", DELAY, 1))
    desktop.start().open()


def write(desktop, text):
    desktop.sh("wtype", "-s", "100", "-d", "10", text)


def test_a_search_takes_the_panels_keys_as_text_and_enter_resumes(desktop, database):
    furnished(desktop, database)
    desktop.press("slash")
    desktop.shows("15 of 22")
    write(desktop, '"hjkl x 100%')
    desktop.shows("An old talk")
    assert "SECRET" not in str(desktop.widget())
    desktop.press("Escape")
    desktop.shows("15 of 22")
    desktop.press("4")
    desktop.shows("No scheduled jobs")
    desktop.press("slash")
    desktop.sh("wtype", "-s", "100", "-d", "10", "talk", "-k", "Return")  # before the answer is there
    assert eventually(lambda: desktop.lines("launches")) == ["[-p][default][--resume][old]"]


def test_a_slow_search_blocks_nothing_and_never_replaces_a_newer_one(desktop, database):
    furnished(desktop, database)
    desktop.press("slash")
    write(desktop, "slow")
    eventually(lambda: "slow" in desktop.lines("searches"))
    desktop.shows("searching")
    desktop.press(*["BackSpace"] * 4)
    write(desktop, "talk")
    desktop.shows("An old talk")
    desktop.write("go", "")
    time.sleep(1)
    shown = texts(desktop.widget())
    assert ("An old talk" in shown, "A slow one" in shown) == (True, False)


def test_a_budget_has_a_meter_and_a_toast_and_a_bad_one_a_message(desktop, database):
    store = database()
    store.session("one", None, started_at=time.time())
    store.call("one", 1000, cost=45)
    desktop.settings(monthlyBudgetUsd="lots")
    desktop.start().open()
    desktop.shows("monthlyBudgetUsd must be an amount")
    desktop.press("3")
    desktop.shows("$45.00")
    desktop.settings(monthlyBudgetUsd="50")
    assert eventually(desktop.toasts) == ["Hermes: 80% of the month's budget is spent"]
    if not desktop.widget()["opened"]:
        desktop.open()
        desktop.press("3")
    desktop.shows("90% of the $50 budget")
