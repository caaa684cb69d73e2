"""The requests to an ntfy server. Each raises ActError, with a reason and a remedy that hold no secret."""

import json
import os
import sys
from contextlib import suppress
from typing import Any

from ... import safe_io
from ...base import values
from ...base.environment import Environment
from ...base.errors import ActError, TooSlowError
from .settings import Phone

SECONDS = 10

_CHILD = [sys.executable, "-I", "-S", "-B", f"{os.path.dirname(__file__)}/request.py"]
_NO_ACCESS = "refuses access; set NTFY_TOKEN to a valid token, and run `hermes-harness phone`"
_REFUSALS = {401: _NO_ACCESS, 403: _NO_ACCESS, 429: "has had too many requests; wait a while"}


class RefusedError(ActError):
    """The server has answered with an error."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class UnansweredError(ActError):
    """The server has not answered in time, and may have done as it was asked."""


def post(env: Environment, phone: Phone, push_id: str, **fields: object) -> None:
    """Publish a message. It replaces an earlier one with that id."""
    _confirm(phone, _request(env, phone, "POST", "", {"topic": phone.topic, "sequence_id": push_id} | fields))


def clear(env: Environment, phone: Phone, push_id: str) -> None:
    """Take a push off the phone's screen. A server before 2.16 cannot, and that is no failure."""
    try:
        _confirm(phone, _request(env, phone, "PUT", f"{phone.topic}/{push_id}/clear"))
    except RefusedError as error:
        if error.status != 404:
            raise


def cancel(env: Environment, phone: Phone, push_id: str) -> None:
    """Delete a message that waits on the server."""
    _confirm(phone, _request(env, phone, "DELETE", f"{phone.topic}/{push_id}"))


def is_kept(env: Environment, phone: Phone, push_id: str) -> bool:
    """Return whether the server holds a message with that id."""
    replies = _request(env, phone, "GET", f"{phone.topic}/json?poll=1&scheduled=1&since=1m")
    return any((each.get("event"), each.get("sequence_id")) == ("message", push_id) for each in replies)


def _confirm(phone: Phone, replies: list[dict[str, Any]]) -> None:
    if not any(reply.get("topic") == phone.topic and reply.get("id") for reply in replies):
        raise ActError(f"{phone.server} does not answer as ntfy does; check its address, and this network")


def _request(
    env: Environment, phone: Phone, method: str, path: str, body: object = None
) -> list[dict[str, Any]]:
    """Return the JSON objects of the answer, which has one on each line."""
    asked = {"url": f"{phone.server}/{path}", "method": method, "token": phone.token, "body": body}
    answer = {"status": 0, "body": f"no answer within {SECONDS} s"}
    with suppress(TooSlowError):
        failed, output = safe_io.run(env, _CHILD, SECONDS, 2 * safe_io.MIB, data=json.dumps(asked).encode())
        answer = {"status": 0, "body": "Python could not make the request"} if failed else json.loads(output)
    status, text = values.count(answer["status"]) or 0, str(answer["body"])
    if not status:
        error = UnansweredError if "answer" in text else ActError
        raise error(f"{phone.server} cannot be reached ({text}); check its address, and this network")
    if 300 <= status < 400:
        raise RefusedError(f"{phone.server} redirects; give `hermes-harness phone` its final address", status)
    if status >= 400:
        refusal = _REFUSALS.get(status, f"answers with HTTP {status}; check that it is an ntfy server")
        raise RefusedError(f"{phone.server} {refusal}", status)
    with suppress(ValueError, RecursionError):
        return [values.mapping(json.loads(line)) for line in text.splitlines()]
    return []
