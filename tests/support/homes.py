"""Hermes homes of realistic size."""

import random
import time
from typing import NamedTuple

from .database import Database

_COMMENT = "# A line of explanation, of the kind that makes up nearly all of the installer's template.\n"
_BLOCK = _COMMENT * 13 + "section{0}:\n  enabled: true\n  model: other\n  limits: [1, 2, 3]\n"
_MODEL = 'model:\n  # The model to use.\n  default: "demo"\n  provider: custom # or any other\n'
_BLOCKS = [_BLOCK.format(number) for number in range(102)]
TEMPLATE = "".join([*_BLOCKS[:5], _MODEL, *_BLOCKS[5:]])  # 126 KB

DAY = 86_400
SESSIONS_A_DAY = 20
MESSAGES_A_SESSION = 50
FOLDERS = 40
_ROLES = ("user", "assistant", "tool", "assistant")
_WORDS = [f"word{number}" for number in range(5000)]


class Planned(NamedTuple):
    age: float
    messages: int = MESSAGES_A_SESSION
    gap: float = 20  # between its messages
    source: str = "cli"
    letters: int | None = None  # in each message
    prompt: int = 12_000


def job_each_minute(runs):
    """Runs from before the last 40 days have no system prompt, which spares the disk 4 GB."""
    ages = range(runs * 60, 0, -60)
    return [Planned(age, 2, 5, "cron", prompt=12_000 * (age < 40 * DAY)) for age in ages]


def api_requests(count):
    return [Planned(age, 2, 5, "api_server", prompt=0) for age in range(count * 60, 0, -60)]


def long_session(messages):
    return [Planned(90 * DAY, messages, 90 * DAY / (messages + 1), letters=3000)]


def subagents(a_week, weeks=8):
    gap = 7 * DAY / a_week
    return [Planned(number * gap, 10, 5, "subagent") for number in range(a_week * weeks, 0, -1)]


def history(home, sessions, profiles=1, seed=0, more=(), searchable=False):
    """A profile's share of twenty sessions a day, and `more`.

    Returns the id of the user's longest or oldest.
    """
    home.mkdir(parents=True, exist_ok=True)
    (home / "config.yaml").write_text(TEMPLATE)
    store = Database(home, release=19, journal="off", searchable=searchable)
    store.db.execute("DROP TRIGGER IF EXISTS messages_fts_insert")  # the index is filled at the end
    chance = random.Random(seed)
    text = " ".join(chance.choices(_WORDS, k=100_000))
    gap = DAY / SESSIONS_A_DAY * profiles
    plans = sorted([*(Planned(number * gap) for number in range(sessions, 0, -1)), *more], reverse=True)
    own = []
    store.db.execute("BEGIN")
    for plan in plans:
        began = time.strftime("%Y%m%d_%H%M%S", time.gmtime(time.time() - plan.age))
        name = f"cron_job0_{began}" if plan.source == "cron" else f"{began}_{chance.randbytes(3).hex()}"
        _add(store, name, plan, parent=own[-1][0] if plan.source == "subagent" else None, chance=chance)
        for index in range(plan.messages):
            start = chance.randrange(len(text) - 4000)
            content = text[start : start + (plan.letters or chance.randrange(50, 1000))]
            store.message(name, plan.age - plan.gap * index, _ROLES[index % 4], content)
        if searchable and plan is plans[len(plans) // 2]:
            store.message(name, plan.age, "user", "word5000")  # a rare word
        if plan.source == "cli":
            own.append((name, plan.messages))
    if searchable:
        store.db.execute("INSERT INTO messages_fts(rowid, content) SELECT id, content FROM messages")
        # Only the newest tenth, since all of it would take minutes and gigabytes.
        newest = "SELECT id, content FROM messages WHERE id > (SELECT max(id) * 0.9 FROM messages)"
        store.db.execute(f"INSERT INTO messages_fts_trigram(rowid, content) {newest}")
    store.db.execute("COMMIT")
    store.db.execute("PRAGMA journal_mode = wal")
    store.close()
    return max(own, key=lambda session: session[1])[0]


def _add(store, name, plan, parent, chance):
    """The session's row, and its row in the usage table."""
    started_at = time.time() - plan.age
    spent = {
        "model": "demo",
        "input_tokens": 60_000,
        "output_tokens": 5000,
        "api_call_count": plan.messages // 2,
        "estimated_cost_usd": 0.2,
        "cost_status": "estimated",
    }
    store.session(
        name,
        None,
        started_at=started_at,
        source=plan.source,
        parent_session_id=parent,
        system_prompt="p" * plan.prompt,
        cwd=f"/srv/project{chance.randrange(FOLDERS)}",
        **spent,
    )
    row = spent | {
        "session_id": name,
        "first_seen": started_at,
        "last_seen": started_at + plan.gap * plan.messages,
    }
    query = f"INSERT INTO session_model_usage ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    store.db.execute(query, [*row.values()])
