"""Tells how a turn has ended, from Hermes's reason. Only the user interrupts, and only a reply finishes."""

from typing import NamedTuple

from . import events, inside
from .events import Event

# Every reason of Hermes 0.19 and 0.22. One that is not here is a failure.
_OUTCOMES = {
    "text_response": "finished",
    "fallback_prior_turn_content": "finished",  # the reply came together with a call that only took notes
    "compaction_handoff_not_actionable": "finished",  # the reply came before the compression
    "interrupted_by_user": "interrupted",
    "interrupted_during_api_call": "interrupted",
    "interpreter_shutdown": "interrupted",
    "all_retries_exhausted_no_response": "failed",
    "budget_exhausted": "failed",
    "context_compression_exhausted": "failed",
    "context_compression_timeout": "failed",
    "empty_response_exhausted": "failed",
    "error_near_max_iterations": "failed",
    "guardrail_halt": "failed",
    "local_processing_error": "failed",
    "max_iterations_reached": "failed",
    "ollama_runtime_context_too_small": "failed",
    "partial_stream_recovery": "failed",
    "pending_tool_result": "failed",
    "rebuilt_restart_limit_exceeded": "failed",
    "redirect_restart_limit_exceeded": "failed",
    "repeated_outer_errors": "failed",
    "review_input_budget_exhausted": "failed",
    "session_persistence_failed": "failed",
    "unknown": "failed",
    # The parts of Hermes that interrupt a turn. The first ones do so because the user has stopped something.
    "gateway_shutdown": "interrupted",
    "session_ended": "interrupted",
    "session_evicted": "interrupted",
    "session_interrupted": "interrupted",
    "sse_client_disconnected": "interrupted",
    "sse_task_cancelled": "interrupted",
    "subagent_cancellation_requested": "interrupted",
    "cron_inactivity_watchdog": "failed",
    "gateway_inactivity_watchdog": "failed",
    "session_turn_lease_lost": "failed",
    "terminal_batch_preparation_timeout": "failed",
    "terminal_batch_timeout": "failed",
    "turn_liveness_watchdog": "failed",
}
_GATEWAY_TIMEOUT = "Execution timed out (inactivity)"  # 0.19 names no part, but interrupts with this message


class Ending(NamedTuple):
    outcome: str
    reason: str | None = None  # Hermes's label, for a failure


def of(event: Event) -> Ending:
    """Return the ending that `on_session_end` reports. Hermes 0.19 keeps the reason in the turn's result."""
    told = inside.turn_result() | event
    reason = _reason(told)
    if reason is None and event.get("interrupted"):
        return Ending("interrupted")
    if reason is None:
        return Ending("finished" if event.get("completed") else "failed")
    outcome = _OUTCOMES.get(reason, "failed")
    if outcome == "failed" or (outcome == "finished" and not event.get("completed")):
        return Ending("failed", reason)
    return Ending(outcome)


def _reason(told: Event) -> str | None:
    """Return the label of the reason or, for an interrupt, of the part of Hermes that made it.

    Any other details in brackets may quote an error.
    """
    name, _, details = events.text(told, "turn_exit_reason").partition("(")
    if told.get("interrupt_message") == _GATEWAY_TIMEOUT:
        name = "gateway_inactivity_watchdog"
    elif told.get("interrupted"):
        name = details.removesuffix(")") if name.startswith("interrupted") else ""
    return events.label(name) if name.isidentifier() else None
