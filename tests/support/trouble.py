"""The home that release 1.0 was run on to write the samples in tests/released. One item of each kind."""

from .database import board

KINDS = ["gateway", "platform", "cron", "cron", "cron", "kanban"]


def furnish(machine, gateway_pid):
    platforms = {"discord": {"state": "fatal", "error_message": "HTTP 401: bad token"}}
    machine.write(
        ".hermes/gateway_state.json", {"pid": gateway_pid, "gateway_state": "running", "platforms": platforms}
    )
    machine.jobs(
        {"last_status": "error", "last_error": "RuntimeError: Error code: 429 - slow down"},
        {"last_status": "ok", "last_delivery_error": "Authorization failed: bot was removed"},
        {"next_run_at": "2026-01-01T00:00:00+00:00"},
    )
    board(machine.root / "kanban.db", ("t1", "Ship it", None, "blocked"))
    failed = {"gateway_state": "startup_failed", "exit_reason": "port 8080 in use"}
    machine.write(machine.profile("work") / "gateway_state.json", failed)
