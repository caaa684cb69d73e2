"""Hermes homes of realistic size."""

import random
import time

from .database import Database

_COMMENT = "# A line of explanation, of the kind that makes up nearly all of the installer's template.\n"
_BLOCK = _COMMENT * 13 + "section{0}:\n  enabled: true\n  model: other\n  limits: [1, 2, 3]\n"
_MODEL = 'model:\n  # The model to use.\n  default: "demo"\n  provider: custom # or any other\n'
_BLOCKS = [_BLOCK.format(number) for number in range(102)]
TEMPLATE = "".join([*_BLOCKS[:5], _MODEL, *_BLOCKS[5:]])  # 126 KB

SESSIONS_A_DAY = 20
MESSAGES_A_SESSION = 50


def history(home, sessions, profiles=1, seed=0):
    """A profile's share of twenty sessions a day, with 12 KB system prompts. Returns the oldest id."""
    home.mkdir(parents=True, exist_ok=True)
    (home / "config.yaml").write_text(TEMPLATE)
    store, chance = Database(home, release=19), random.Random(seed)
    gap = 86_400 / SESSIONS_A_DAY * profiles
    spent = {
        "input_tokens": 60_000,
        "output_tokens": 5000,
        "estimated_cost_usd": 0.2,
        "cost_status": "estimated",
    }
    names = []
    store.db.execute("BEGIN")
    for number in range(sessions, 0, -1):
        age = number * gap
        names.append(
            time.strftime("%Y%m%d_%H%M%S_", time.gmtime(time.time() - age)) + chance.randbytes(3).hex()
        )
        store.session(names[-1], None, started_at=time.time() - age, system_prompt="p" * 12_000, **spent)
        for index in range(MESSAGES_A_SESSION):
            role = ("user", "assistant", "tool", "assistant")[index % 4]
            store.message(names[-1], age - 20 * index, role, "m" * chance.randrange(50, 1000))
    store.db.execute("COMMIT")
    store.close()
    return names[0]
