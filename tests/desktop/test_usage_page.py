import time
from datetime import date, datetime, timedelta

from tests.desktop.driver import texts
from tests.support import eventually

LAST = date.today().replace(day=1) - timedelta(days=1)
BEFORE = LAST.replace(day=1) - timedelta(days=1)


def furnished(desktop, database):
    store = database()
    priced = {"input_tokens": 1000, "cost_status": "estimated"}
    store.session("now", 0, estimated_cost_usd=1, **priced)
    age = time.time() - datetime(LAST.year, LAST.month, 15).timestamp()
    store.session("then", age, title="SECRET plan", cwd="/home/user", estimated_cost_usd=7, **priced)
    desktop.start().open()
    desktop.press("3")
    desktop.shows("$1.00")


def test_the_arrows_and_keys_step_through_the_months_and_a_past_session_resumes(desktop, database):
    furnished(desktop, database)
    desktop.click(desktop.shows("‹"))
    desktop.shows(f"{LAST:%B %Y}".upper())
    assert {"$7.00", "BY PROJECT"} <= set(texts(desktop.widget()))
    desktop.press("bracketleft")
    desktop.shows(f"{BEFORE:%B %Y}".upper())
    desktop.click(desktop.shows("›"))
    desktop.shows("$7.00")
    desktop.press("bracketright", "bracketright")
    desktop.shows("$1.00")
    desktop.press("bracketleft")
    desktop.shows("$7.00")
    desktop.press("1", "bracketleft", "3")
    desktop.shows("$1.00")
    desktop.press("bracketleft")
    desktop.click(desktop.shows("SECRET plan"))
    assert "[--resume][then]" in eventually(lambda: desktop.lines("launches"))[0]


def test_a_past_month_honours_privacy_and_says_why_it_cannot_be_read(desktop, database):
    furnished(desktop, database)
    desktop.press("bracketleft")
    desktop.shows("SECRET plan")
    desktop.press("p")
    shown = texts(desktop.until(lambda widget: {"COSTLIEST", "Hidden"} <= set(texts(widget))))
    assert [text for text in shown if "SECRET" in text or "$" in text] == []
    desktop.write(".hermes/profiles/other/state.db", "damaged" * 100)
    desktop.press("bracketleft")
    desktop.shows(f"{BEFORE:%B %Y}".upper())
    desktop.shows("could not be read")
    assert "other/state.db" not in str(texts(desktop.widget()))
