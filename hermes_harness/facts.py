"""Everything that is read from one profile's home."""

from collections.abc import Sequence

from .probes import config, cron, gateway, ledger, profiles, registry
from .survey import Survey

# Healthy databases are read fastest one after another, as their threads would fight over the interpreter.
# One that takes longer than this is left to run beside the rest.
HEAD_START_SECONDS = 0.01


class ProfileFacts:
    def __init__(
        self, survey: Survey, name: str, home: str, midnights: list[float], busy: Sequence[str]
    ) -> None:
        survey = survey.of(name)
        read = survey.read
        self.name = name
        self.home = home
        self.ledger = survey.start(ledger.SOURCE, ledger.read, f"{home}/state.db", midnights, busy)
        self.ledger.wait(HEAD_START_SECONDS)
        self.config = read(config.SOURCE, config.read, f"{home}/config.yaml").value or config.Config()
        self.pid_file = read(gateway.SOURCE, gateway.read_pid_file, f"{home}/gateway.pid")
        self.state_file = read(gateway.SOURCE, gateway.read_state_file, f"{home}/gateway_state.json")
        self.shut_down_cleanly = gateway.shut_down_cleanly(survey.env, home)
        self.holders = (
            read(registry.SOURCE, registry.read, f"{home}/runtime/active_sessions.json").value or {}
        )
        self.jobs = read(cron.SOURCE, cron.read_jobs, f"{home}/cron/jobs.json", name).value or []
        self.ticker = read(cron.SOURCE, cron.read_ticker, f"{home}/cron/ticker_heartbeat").value
        self.paused = profiles.is_paused(home, profiles.root(survey.env))
