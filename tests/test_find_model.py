"""A search gives what a plain scan of every session gives, whatever the state of Hermes's indexes."""

import json
import random
import re
from typing import NamedTuple

import pytest

from hermes_harness.probes.state_db import search
from hermes_harness.search import Wanted, find

WORDS = [
    "dock",
    "Docker",
    "redock",
    "db",
    "dbx",
    "near",
    "ear",
    "Änderung",
    "СЕРВЕР",
    "部署计划",
    "a/b",
    'x"y',
]
TYPED = [*WORDS, "DOCK", "(dock),", "änder", "сервер", "部署", "~/a/b", "absent", "talk-1"]
GAPS = [" ", "\n", "\t", "_", "'", "→", "修", " \x1b[1;31m", "\x1b[0m", "\\ ", ", "]
HARMS = {
    "whole": "",
    "absent": "DROP TABLE messages_fts; DROP TABLE messages_fts_trigram",
    "gapped": "",
    "stale": "UPDATE messages SET id = -id; UPDATE messages SET id = id + (SELECT count(*) FROM messages)",
    "damaged": "UPDATE messages_fts_data SET block = x'ffffffff' WHERE id > 1",
}


class Conversation(NamedTuple):
    ids: list[str]  # of its links and subagents
    names: list[str]
    texts: list[str]
    links: list[tuple[float, str]]  # the last activity and the id of each


def has(conversation, typed):
    word = typed.strip("(),~/").lower()
    start = "(?<![a-z0-9])" if word[0].isascii() else ""
    end = "(?![a-z0-9])" if len(word) < 3 and word.isascii() else ""
    shown = re.sub("\x1b.*?m", " ", " ".join(conversation.texts)).lower()
    is_id = len(word) >= 5 and any(name.startswith(word) for name in conversation.ids)
    return is_id or word in " ".join(conversation.names).lower() or re.search(start + word + end, shown)


def add_session(store, chance, conversation, **columns):
    """Returns its last activity and its id. Many sessions share a time."""
    name, at = f"talk-{chance.randrange(10**9)}", 1.7e9 + chance.randrange(40) / 3
    title, folder = (chance.choice([None] * 9 + [start + chance.choice(WORDS)]) for start in ("", "/srv/"))
    store.session(name, None, title=title, cwd=folder, **{"started_at": 1.6e9} | columns)
    conversation.ids.append(name)
    conversation.names.extend(filter(None, [title, folder]))
    for _ in range(chance.randint(1, 2)):
        text = "".join(chance.choice(GAPS) + word for word in chance.sample(WORDS, 2))
        conversation.texts.append(text)
        result = json.dumps(
            {"output": chance.choice(["", "hay " * 2100]) + text}, ensure_ascii=chance.random() < 0.5
        )
        match chance.randrange(4):
            case 0:
                store.command(name, text)
            case 1:
                store.message(name, role="tool", content=result)
            case 2:
                store.message(name, role="user", content="\0json:" + json.dumps([text]))
            case 3:
                store.message(name, content=text)
    store.db.execute("UPDATE messages SET timestamp = ? WHERE session_id = ?", [at, name])
    return at, name


def add_conversation(store, chance, **columns):
    conversation = Conversation([], [], [], [])
    for later in reversed(range(chance.choice([1, 1, 2, 3]))):
        ending = "compression" if later else None
        conversation.links.append(add_session(store, chance, conversation, end_reason=ending, **columns))
        columns = {"source": columns["source"], "parent_session_id": conversation.links[-1][1]}
        if chance.random() < 0.2:
            add_session(store, chance, conversation, **columns | {"source": "subagent"})
    return conversation


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("release", [19, 22])
def test_the_matches_are_those_of_a_plain_scan(machine, database, monkeypatch, release, harm):
    monkeypatch.setattr(search, "PROPOSED", 2)  # so that a small history takes several batches
    chance = random.Random(f"{release} {harm}")
    store = database(release=release, searchable=True)
    (trigger,) = store.db.execute("SELECT sql FROM sqlite_master WHERE type = 'trigger'").fetchone()
    conversations = []
    for _ in range(60):
        store.db.execute("DROP TRIGGER IF EXISTS messages_fts_insert")
        if harm != "gapped" or chance.random() < 0.5:
            store.db.execute(trigger)
        columns = {"source": chance.choice(["cli", "cli", "telegram", "cron"])}
        if conversations and columns["source"] == "cli" and chance.random() < 0.3:
            parent = chance.choice(chance.choice(conversations).links)[1]
            columns |= {"parent_session_id": parent, "model_config": '{"_branched_from": "x"}'}
        conversation = add_conversation(store, chance, **columns)
        if columns["source"] != "cron":
            conversations.append(conversation)
    store.db.executescript(HARMS[harm])

    for _ in range(25):
        typed, limit = chance.sample(TYPED, chance.choice([0, 1, 1, 2, 2, 3])), chance.choice([1, 3, 10, 99])
        matches = [each.links[-1] for each in conversations if all(has(each, word) for word in typed)]
        expected = [name for _, name in sorted(matches, reverse=True)]
        harness, has_more = find(machine.environment(), Wanted(typed, limit=limit))
        found = [session.id for session in harness.sessions]
        assert (found, has_more, harness.problems) == (expected[:limit], len(expected) > limit, []), typed
        first = find(machine.environment(), Wanted(typed, limit=limit), is_glance=True).harness.sessions
        assert {session.id for session in first} <= set(expected), typed
