import time

from tests.desktop.driver import PLUGIN, texts
from tests.support import eventually

# Before the real command: logs each search, and makes the one for "slow" last until it is let go.
# The one for "needle" waits so after its first matches.
DELAY = """import io, json, os, sys, time
if sys.argv[1:] == ["find-for-panel"]:  # so the words are in no argument
    line = sys.stdin.buffer.readline()
    sys.stdin = io.TextIOWrapper(io.BytesIO(line))
    query = json.loads(line)["query"]
    print(query, file=open("/home/user/searches", "a"), flush=True)
    while query == "slow" and not os.path.exists("/home/user/go"):
        time.sleep(0.05)
    def print_slowly(*args, print=print, **options):
        while query == "needle" and '"isFinal": true' in args[0] and not os.path.exists("/home/user/go"):
            time.sleep(0.05)
        print(*args, **options)
    import builtins
    builtins.print = print_slowly
"""


def furnished(desktop, database):
    store = database(searchable=True)
    store.session("old", 9e6, title="An old talk")
    store.message("old", 9e6, "user", 'SECRET "hjkl x" 100%')
    store.session("snail", 8e6, title="A slow one")
    store.message("old", 9e6, "user", "a needle")
    store.message("snail", 8e6, "user", "needles, which the index does not propose")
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
    desktop.shows("all time: 22")
    write(desktop, '"hjkl x 100%')
    desktop.until(lambda widget: "An old talk" in texts(widget) and "Chat 1" not in texts(widget))
    assert "SECRET" not in str(desktop.widget())
    desktop.press("Escape")
    desktop.shows("all time: 22")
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


def test_the_first_matches_come_at_once_and_keep_their_places(desktop, database):
    furnished(desktop, database)
    desktop.press("slash")
    write(desktop, "needle")
    desktop.until(lambda widget: "FOUND" in texts(widget) and "An old talk" in desktop.cursor())
    first = desktop.shows("An old talk")
    assert ("searching" in texts(desktop.widget()), "A slow one" in texts(desktop.widget())) == (True, False)
    desktop.write("go", "")
    desktop.shows("A slow one")
    assert ("searching" in texts(desktop.widget()), desktop.shows("An old talk")) == (False, first)


def test_history_goes_back_by_keys_and_by_the_wheel(desktop, database):
    def in_view(widget):
        return [label["text"] for label in widget["panel"] if label["inView"]]

    def wheel_reaches_the_end():
        desktop.sh("hold-pointer", "20")
        return "Chat 149" in in_view(desktop.widget())

    store = database()
    for number in range(150):
        store.session(f"s{number}", number * 20_000 + 1, title=f"Chat {number}")
    desktop.start().open()
    desktop.press("2")
    assert {"TODAY", "YESTERDAY"} <= set(texts(desktop.until(lambda widget: "Chat 29" in texts(widget))))
    desktop.press(*["j"] * 41)
    assert "Chat 40" in desktop.cursor()
    desktop.point_at(desktop.shows("Chat 38"))
    eventually(wheel_reaches_the_end, 30)
    assert "Chat 0" not in texts(desktop.widget())  # a row that is far from the view costs nothing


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
