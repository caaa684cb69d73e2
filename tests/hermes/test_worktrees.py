"""`hermes -w`, judged by where a file lands."""

import pytest

from hermes_harness.navigate import go
from hermes_harness.status import for_an_act
from tests.support import eventually


def session_in(machine, folder):
    harness = machine.until(lambda harness: [row["cwd"] for row in harness["sessions"]] == [str(folder)])
    return harness["sessions"][0]


def write_and_leave(hermes, send, word):
    """Returns the folder in which Hermes has written."""
    replies = "SELECT count(*) FROM messages WHERE role = 'assistant' AND tool_calls ISNULL"
    before = hermes.query(replies)
    send(f"WRITE {word}")
    (note,) = eventually(lambda: list(hermes.machine.home.rglob("scratch-note.txt")), 90)
    note.unlink()
    eventually(lambda: hermes.query(replies) != before, 60)
    send("/quit")
    hermes.cli.wait(60)
    return note.parent


def resumed(hermes, session, folder=None):
    """Runs the command that `go` gives to the terminal."""
    machine = hermes.machine
    launched = machine.home / "launched"
    machine.program("xdg-terminal-exec", f'printf "%s\\n" "$@" >{launched}.new; mv {launched}.new {launched}')
    env = machine.environment()
    go.to_session(env, for_an_act(env, session=session), session, None, folder)
    hermes.program, *args = eventually(lambda: machine.lines("launched"))
    launched.unlink()
    return hermes.terminal(*args)


@pytest.mark.parametrize("with_companion", [False, True])
def test_a_session_is_shown_and_resumed_in_its_worktree(hermes, bare, with_companion):
    api = bare.repository("api")
    hermes.configure(terminal={"backend": "local", "cwd": "."})  # as the installer writes it
    if with_companion:
        hermes.enable_companion()
    send = hermes.terminal("-w", cwd=api)
    (tree,) = (api / ".worktrees").glob("hermes-*")
    bare.git(api, "update-ref", "refs/remotes/origin/main", "main")
    bare.git(tree, "commit", "--allow-empty", "--message=Work that is not pushed keeps the worktree")
    send("Hello")
    session = session_in(bare, tree)
    assert (session["project"], session["branch"]) == ("api", f"hermes/{tree.name}")
    eventually(lambda: b"Mock reply" in hermes.screen, 60)
    assert write_and_leave(hermes, send, "first") == tree

    for word in ("second", "third"):
        assert session_in(bare, tree)["branch"] == f"hermes/{tree.name}"
        assert write_and_leave(hermes, resumed(hermes, session["id"]), word) == tree

    bare.git(api, "worktree", "remove", "--force", "--force", tree)
    assert session_in(bare, tree)["project"] == "api"
    done = bare.run("hermes-harness", "go", "--no-toast", f"--session={session['id']}")
    assert (done.returncode, bare.lines("launched")) == (1, [])
    assert f"{tree.name} is gone" in done.stderr

    other = bare.repository("other")
    send = resumed(hermes, session["id"], str(other))
    if with_companion:
        assert session_in(bare, other)["project"] == "other"
    assert write_and_leave(hermes, send, "fourth") == other
