from tests.support.machine import kill


def test_the_setup_harms_nothing_names_the_open_session_and_hermes_loads_the_companion(hermes, bare):
    config = bare.root / "config.yaml"
    config.write_text(f"# My comment\n{config.read_text()}plugins:\n  disabled:\n  - hermes-harness\n")
    send = hermes.terminal()
    send("Hello")
    bare.until(lambda harness: harness["sessions"] and "Mock reply" in hermes.screen.decode(errors="replace"))
    send("/title Fix the parser")
    bare.until(lambda harness: harness["sessions"][0]["title"] == "Fix the parser")
    before = config.read_text()

    output = hermes.enable_companion()
    assert 'Restart "Fix the parser", which runs ' in output
    assert f"as pid {hermes.cli.pid}," in output
    enabled = "  enabled:\n  - hermes-harness\n  disabled:\n"
    assert config.read_text() == before.replace("  disabled:\n  - hermes-harness\n", enabled)

    kill(hermes.cli)
    hermes.terminal()("DANGER")
    assert hermes.reaches("approval")["coverage"] == {"open": 1, "watched": 1, "unprompted": 0}
