"""Formats durations, costs and Hermes's labels for display."""

import time

# Our words for Hermes's labels: those of its error classifier, and then those for how a turn has ended.
_REASONS = {
    "login refused": "auth auth_permanent",
    "out of credit": "billing",
    "rate limit reached": "rate_limit upstream_rate_limit",
    "blocked by the provider's firewall": "upstream_blocked",
    "provider overloaded": "overloaded",
    "provider error": "server_error",
    "no answer from the provider": "timeout all_retries_exhausted_no_response",
    "certificate not trusted": "ssl_cert_verification",
    "conversation too long": "context_overflow context_compression_exhausted",
    "model's context too small": "ollama_runtime_context_too_small",
    "request too large": "payload_too_large",
    "image too large": "image_too_large",
    "image unreadable": "image_corrupt",
    "model not found": "model_not_found",
    "model not in your plan": "model_entitlement",
    "long context not in your plan": "long_context_tier oauth_long_context_beta_forbidden",
    "blocked by your account's data policy": "provider_policy_blocked",
    "blocked by the content filter": "content_policy_blocked",
    "request rejected by the provider": (
        "format_error role_alternation invalid_encrypted_content multimodal_tool_content_unsupported "
        "reasoning_mandatory thinking_signature llama_cpp_grammar_pattern"
    ),
    "empty reply": "incomplete_response empty_response_exhausted",
    "reply broke off": "partial_stream_recovery text_response fallback_prior_turn_content",
    "out of steps": "budget_exhausted max_iterations_reached error_near_max_iterations",
    "too much to review": "review_input_budget_exhausted",
    "compression timed out": "context_compression_timeout",
    "tool calls went in circles": "guardrail_halt",
    "stopped after a tool call": "pending_tool_result",
    "error inside Hermes": "local_processing_error repeated_outer_errors",
    "restarted too often": "rebuilt_restart_limit_exceeded redirect_restart_limit_exceeded",
    "session could not be saved": "session_persistence_failed",
    "session taken over": "session_turn_lease_lost",
    "command timed out": "terminal_batch_preparation_timeout terminal_batch_timeout",
    "no progress for too long": "cron_inactivity_watchdog gateway_inactivity_watchdog turn_liveness_watchdog",
    "cause unknown": "unknown",
}
_REASON_BY_LABEL = {label: text for text, labels in _REASONS.items() for label in labels.split()}


def reason(label: str | None) -> str:
    """Return a `reason` in plain words. Any but a failure's label, such as a tool's name, stays as it is."""
    return _REASON_BY_LABEL.get(label or "", label or "")


def duration(seconds: float) -> str:
    for size, unit in ((86_400, "d"), (3600, "h"), (60, "m")):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return f"{int(seconds)}s"


def cost(usd: float | None, partial: bool) -> str:
    if usd is None:
        return "cost unknown"
    cents = int(usd * 100 + 0.5)
    amount = "<$0.01" if usd > 0 and cents == 0 else f"${cents // 100}.{cents % 100:02}"
    return f"{amount} + unpriced" if partial else amount


def budget(usd: float | None, partial: bool, budget_usd: float) -> str:
    whole = cost(budget_usd, partial=False).removesuffix(".00")
    if usd is None:
        return f"Unknown share of the {whole} budget"
    percent = int(100 * usd / budget_usd + 1e-6)
    return f"{'At least ' if partial else ''}{percent}% of the {whole} budget"


def forecast(usd: float, partial: bool) -> str:
    return f"Heading for {'at least' if partial else 'about'} {cost(usd, partial=False)}"


def times(count: int) -> str:
    """Return "8 times", or nothing for once."""
    return f"{count} times" if count > 1 else ""


def retry(moment: float | None) -> str:
    return time.strftime("retry at %H:%M:%S", time.localtime(moment)) if moment else ""


def joined(*parts: str | None) -> str:
    return " · ".join(filter(None, parts))


def countdown(seconds: float) -> str:
    whole = max(0, int(seconds + 0.5))
    return f"{whole // 60}:{whole % 60:02}" if whole < 3600 else duration(whole)
