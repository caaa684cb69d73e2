"""A chat that has had no prompt has no session to list, and is counted."""

import time


def counts(bare, unprompted):
    """Waits until one Hermes is open, with that count."""
    coverage = {"open": 1, "watched": 1, "unprompted": unprompted}
    return bare.until(lambda harness: harness["coverage"] == coverage)


def test_a_chat_counts_until_its_first_prompt_and_again_after_new(hermes, bare):
    hermes.enable_companion()
    hermes.configure(approvals={"destructive_slash_confirm": False})
    worker = hermes.start("chat", "-q", "work kanban task t_0123abcd")
    while worker.poll() is None:
        assert bare.harness()["coverage"]["unprompted"] == 0
        time.sleep(0.1)
    send = hermes.terminal()
    counts(bare, 1)
    send("hello")
    counts(bare, 0)
    send("/new")
    counts(bare, 1)
