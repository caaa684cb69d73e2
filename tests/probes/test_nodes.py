import pytest

from tests.support.machine import RECORD

RECORDED = {"old": {"online": True, "host": "pi"}}


@pytest.fixture(autouse=True)
def record(machine):
    machine.write(RECORD, {"nodes": RECORDED})


def test_live_lines_replace_the_record_and_the_last_one_wins(machine):
    lines = rf"\357\273\277a: online\r\nb.2: online\n\377\nx y: online\n{'x' * 65}: online\na: offline"
    machine.program("hermes-node", f"[ $1 = status ] && printf '{lines}'; exit 3")
    status = machine.status()
    assert status["nodes"] == {"a": {"online": False}, "b.2": {"online": True}}
    assert (status["nodesOnline"], status["nodesTotal"], status["harness"]["nodesSource"]) == (1, 2, "live")


@pytest.mark.parametrize(
    ("script", "cause"), [("yes 'a: online'", "65,536"), ("echo 'a is up'", "no line like")]
)
def test_the_record_stands_where_the_output_is_no_use(machine, script, cause):
    machine.program("hermes-node", script)
    status = machine.status()
    assert (status["nodes"], status["nodesTotal"], status["harness"]["nodesSource"]) == (
        RECORDED,
        1,
        "record",
    )
    assert cause in machine.problem("nodes")


def test_skip_nodes_leaves_the_command_unrun(machine):
    machine.program("hermes-node", 'echo run >"$HOME/calls"')
    status = machine.status("--skip-nodes")
    assert (status["hermesNodeAvailable"], status["nodes"], machine.lines("calls")) == (True, RECORDED, [])


def test_commands_run_side_by_side(bare):
    """Each of the two answers only once the other has started."""
    meet = 'touch "$HOME/{0}"; until [ -e "$HOME/{1}" ]; do sleep 0.01; done; echo "{2}"'
    bare.program("hermes-node", meet.format("node", "version", "a: online"))
    bare.program("hermes", meet.format("version", "node", "met"))
    status = bare.status()
    assert (status["version"], status["harness"]["nodesSource"]) == ("met", "live")
