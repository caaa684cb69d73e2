"""Makes one HTTP request, as a program of its own.

So the watcher does not carry TLS in its memory, and a look-up of a name, which has no time limit, can be
killed. It reads `{url, method, token, body}` as JSON on stdin, to keep the secrets out of the process list.
It prints `{status, body}`, where status 0 means that no answer came, and the body then says why.
"""

import json
import ssl
import sys
import urllib.error
import urllib.request
from typing import Any

SECONDS = 8
LIMIT = 256 * 1024


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect turns a post into a look at a page, which succeeds and publishes nothing."""

    def redirect_request(self, *_args: object, **_kwargs: object) -> None:
        return None


def answer(asked: dict[str, Any]) -> tuple[int, str]:
    headers = {"User-Agent": "hermes-harness"}
    if asked["token"]:
        headers["Authorization"] = f"Bearer {asked['token']}"
    data = json.dumps(asked["body"]).encode() if asked["body"] else None
    request = urllib.request.Request(asked["url"], data, headers, method=asked["method"])
    try:
        with urllib.request.build_opener(_NoRedirects).open(request, timeout=SECONDS) as response:
            return response.status, response.read(LIMIT).decode(errors="replace")
    except urllib.error.HTTPError as error:
        return error.code, ""
    except Exception as error:  # noqa: BLE001 - its text might quote the topic
        return 0, _cause(error.reason if isinstance(error, urllib.error.URLError) else error)


def _cause(error: object) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return "its certificate is not trusted"
    if isinstance(error, ssl.SSLError):
        return "it does not speak HTTPS"
    if isinstance(error, TimeoutError):
        return f"no answer within {SECONDS} s"
    return error.strerror if isinstance(error, OSError) and error.strerror else "its answer is broken"


if __name__ == "__main__":
    status, body = answer(json.load(sys.stdin))
    print(json.dumps({"status": status, "body": body}))
