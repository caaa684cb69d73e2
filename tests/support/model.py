"""An OpenAI-compatible model on the loopback, so that real Hermes runs offline: `model.py PORT`.

A word in the user's last message picks the answer:

    DANGER, PERIL  a command that needs approval
    BOTH      a subagent that runs PERIL, and a little later DANGER in the turn itself
    SUDO      a command that needs a password
    FULL      a harmless command, with a context that is nearly full
    ASK       a clarify question
    QUIZ      three clarify questions in one call (0.22)
    WRITE     a write to a file
    SKILL     a look at the skill "needs-key"
    REMEMBER  a write to the memory
    UNLOCK    an unlocking of Bitwarden (0.22)
    ELICIT    the tool `confirm` of the MCP server "shop"
    SPAWN     `sleep 15` in the background
    NAP       `sleep 8`
    LOOP      a harmless command, and another after each result
    LONG      a reply of 40,000 characters
    DELEGATE  a subagent
    OUTSOURCE  a subagent that runs PERIL
    SLOW      a delay of 4 s
    HANG      a delay of an hour
    FAIL      HTTP 400, quoting the prompt
    EXPIRED   HTTP 401, likewise
    BUSY      HTTP 503, likewise
    THROTTLE=N  HTTP 429 with Retry-After, until N seconds after the first such reply
    CUT       cut-off tool calls, however often Hermes tries
    SNAP      a stream that breaks off with an error, likewise
    MUTE      an empty reply, likewise
    DRIP      a reply that is streamed for 15 s
    BOUNCE    a reply that the chat refuses
    RECOVER   a plain reply, whatever else the message holds
    ONCE      in a goal: the other words do not count in the turns that Hermes starts by itself

In a goal, ENDLESS, STUCK and ACHIEVED pick the judge's verdict. The model named "broke" answers HTTP 402,
"router" has the price -1, and "uncounted" gives no counts. The server is also a proxy that refuses
everything, a login portal that refuses every token, and an ntfy server whose topic `chat` says what is posted
to /say.
"""

import contextlib
import json
import queue
import re
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {
    "prompt_tokens": 1000,
    "completion_tokens": 50,
    "total_tokens": 1050,
    "prompt_tokens_details": {"cached_tokens": 400},
    "completion_tokens_details": {"reasoning_tokens": 10},
}
QUESTION = {"question": "Which one?", "choices": ["a", "b"]}
DANGER = ("terminal", {"command": "rm -rf ./scratch-victim"})
TOOL_CALLS = {
    "DANGER": [DANGER],
    "PERIL": [("terminal", {"command": "chmod -R 777 ./scratch-other"})],
    "BOTH": [("delegate_task", {"goal": "a PERIL errand"}), ("terminal", {"command": "sleep 6"}), DANGER],
    "SUDO": [("terminal", {"command": "sudo true"})],
    "FULL": [("terminal", {"command": "true"})],
    "ASK": [("clarify", QUESTION | {"questions": [QUESTION]})],  # 0.19's form and 0.22's
    "QUIZ": [("clarify", {"questions": [QUESTION | {"question": f"Part {n}?"} for n in range(3)]})],
    "DELEGATE": [("delegate_task", {"goal": "a SLOW errand"})],
    "OUTSOURCE": [("delegate_task", {"goal": "a PERIL errand"})],
    "WRITE": [("write_file", {"path": "./scratch-note.txt", "content": "A SECRET note\n"})],
    "SKILL": [("skill_view", {"name": "needs-key"})],
    "REMEMBER": [("memory", {"action": "add", "target": "memory", "content": "A SECRET fact"})],
    "UNLOCK": [
        (
            "tool_call",
            {"calls": [{"name": "browser_vault", "arguments": {"action": "unlock", "backend": "bitwarden"}}]},
        )
    ],
    "ELICIT": [("mcp__shop__confirm", {})],
    "SPAWN": [("terminal", {"command": "sleep 15", "background": True})],
    "VERBOSE": [("terminal", {"command": "seq -f line%05g 1000"})],  # 10,000 characters
    "NAP": [("terminal", {"command": "sleep 8"})],
}
VERDICTS = {"ENDLESS": "continue", "STUCK": "blocked", "ACHIEVED": "done"}
DELAYS = {"SLOW": 4, "HANG": 3600}
LONG_REPLY = "A long mock reply.\n" + " ".join(f"w{number:06}" for number in range(5000))
LIFTS_AT = {}  # when each prompt's rate limit lifts
# The session key of the ntfy chat. Without it, a subagent of Hermes 0.19 is refused and does not ask.
CHAT_KEY = {"HERMES_SESSION_KEY": "agent:main:ntfy:dm:chat"}
SAID = queue.Queue()
# What OpenRouter says of an account.
ACCOUNT = {
    "/v1/credits": {"total_credits": 20, "total_usage": 7.5},
    "/v1/key": {"limit": 10, "limit_remaining": 6},
}
MODELS = [
    {"id": "mock-model"},
    {"id": "other-model", "pricing": {"prompt": "1e-5", "completion": "3e-5", "cache_read": "1e-6"}},
    {"id": "router", "pricing": {"prompt": "-1", "completion": "-1", "cache_read": "-1"}},
]
ERRORS = {"FAIL": 400, "EXPIRED": 401, "BUSY": 503}


def config(port, approval_timeout=120):
    """A config.yaml, as data, that points Hermes at the model."""
    url = f"http://127.0.0.1:{port}/v1"
    return {
        "model": {"default": "mock-model", "provider": "custom", "base_url": url, "api_key": "dummy"}
        | {"context_length": 128000},
        "approvals": {"mode": "manual", "timeout": approval_timeout},
        "security": {"tirith_enabled": False, "allow_lazy_installs": False},
        "model_catalog": {"enabled": False},
        "updates": {"check": False},
        "telemetry": {"shared_metrics": {"enabled": False, "send": False, "offer_version": 2}},
    }


def chat_settings(port):
    """A .env that points Hermes's ntfy platform at this server."""
    return f"NTFY_SERVER_URL=http://127.0.0.1:{port}\nNTFY_TOPIC=chat\nNTFY_ALLOWED_USERS=chat\n"


def offline(port):
    return {"HTTPS_PROXY": f"http://127.0.0.1:{port}", "NO_PROXY": "127.0.0.1"}


def calling(calls):
    functions = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in calls]
    tool_calls = [
        {"index": index, "id": f"call_{time.time_ns()}", "type": "function", "function": function}
        for index, function in enumerate(functions)
    ]
    return {"role": "assistant", "content": None, "tool_calls": tool_calls}


def prompt_of(request):
    """The user's message, if the request is the first of a turn."""
    last = request["messages"][-1]
    prompt = str(last.get("content")) if last["role"] == "user" and request.get("tools") else ""
    is_repeat = "ONCE" in prompt and "[Continuing toward" in prompt
    # Hermes puts a failed prompt in front of the next, and a subagent's result quotes its goal.
    return "" if "RECOVER" in prompt or is_repeat or prompt.startswith("[ASYNC") else prompt


def seconds_throttled(prompt):
    found = re.search(r"THROTTLE=(\d+)", prompt)
    return round(LIFTS_AT.setdefault(prompt, time.time() + int(found[1])) - time.time()) if found else 0


def is_standing(request, word):
    """Whether a prompt began with the word, and no later one has taken it back."""
    asked = [str(each["content"]) for each in request["messages"] if each["role"] == "user"]
    has_word = any(each.startswith(word) for each in asked)
    return has_word and bool(request.get("tools")) and "RECOVER" not in str(asked)


def answer(request, words):
    """The message to send, and the reason for which it ends."""
    messages = request["messages"]
    asked = [str(each["content"]) for each in messages if each["role"] == "user" and request.get("tools")]
    if str(messages[0].get("content")).startswith("You are a strict judge"):
        verdicts = [verdict for word, verdict in VERDICTS.items() if word in str(messages[-1])]
        return {
            "role": "assistant",
            "content": json.dumps({"verdict": verdicts[0], "reason": "SECRET"}),
        }, "stop"
    if is_standing(request, "CUT"):
        message = calling([("terminal", {})])
        message["tool_calls"][0]["function"]["arguments"] = '{"command": "ec'
        return message, "length"
    if is_standing(request, "MUTE"):
        return {"role": "assistant", "content": ""}, "stop"
    if asked and "LOOP" in asked[-1]:
        return calling([("terminal", {"command": f"echo {len(messages)}"})]), "tool_calls"
    for word, calls in reversed(TOOL_CALLS.items()):
        if word in words:
            return calling(calls), "tool_calls"
    if "BOUNCE" in words:
        return {"role": "assistant", "content": "BOUNCE"}, "stop"
    return {"role": "assistant", "content": LONG_REPLY if "LONG" in words else "Mock reply"}, "stop"


def usage_of(request, words):
    size = len(json.dumps(request)) // 4 if "A long mock reply" in str(request) else 1000
    tokens = 120_000 if "FULL" in words else size
    return USAGE | {"prompt_tokens": tokens, "total_tokens": tokens + 50}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def reply(self, code, body, kind="application/json", retry_after=None):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        with contextlib.suppress(ConnectionError):  # Hermes may have been interrupted or killed
            self.send_response(code)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(data)))
            if retry_after:
                self.send_header("Retry-After", str(retry_after))
            self.end_headers()
            self.wfile.write(data)

    def stream_chat(self):
        self.send_response(200)
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            while True:
                event = {
                    "event": "message",
                    "id": str(time.time_ns()),
                    "topic": "chat",
                    "message": SAID.get(),
                }
                self.wfile.write(f"{json.dumps(event)}\n".encode())

    def stream_slowly(self, pieces, last):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        piece = {"choices": [{"index": 0, "delta": {"content": "word "}, "finish_reason": None}]}
        with contextlib.suppress(ConnectionError):
            for event in [*[piece] * pieces, last]:
                self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())
                time.sleep(0.1)

    def do_CONNECT(self):
        self.reply(403, {})

    def do_GET(self):
        if account := ACCOUNT.get(self.path):
            self.reply(200, {"data": account})
            return
        if self.path.startswith("/chat/json"):
            self.stream_chat()
            return
        self.reply(200 if self.path == "/v1/models" else 404, {"object": "list", "data": MODELS})

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path == "/v1/chat/completions":
            return self.complete(json.loads(body))
        if self.path == "/api/oauth/token":
            return self.reply(400, {"error": "invalid_grant", "error_description": "SECRET has expired"})
        if self.path == "/chat" and b"BOUNCE" in body:
            return self.reply(403, {"error": "SECRET is forbidden"})
        if self.path == "/say":
            SAID.put(body.decode())
        return self.reply({"/say": 202, "/chat": 200}.get(self.path, 404), {"id": "sent"})

    def complete(self, request):
        prompt = prompt_of(request)
        words = re.findall(r"\w+", prompt)
        time.sleep(sum(seconds for word, seconds in DELAYS.items() if word in words))
        if (seconds := seconds_throttled(prompt)) > 0:
            error = {"message": "Rate limit reached for SECRET", "type": "rate_limit_error"}
            return self.reply(429, {"error": error}, retry_after=seconds)
        if request.get("model") == "broke":
            return self.reply(402, {"error": {"message": "Insufficient credits"}})
        if code := next((code for word, code in ERRORS.items() if word in words), None):
            return self.reply(code, {"error": {"message": f"mock failure on {prompt[-100:]}"}})
        if is_standing(request, "SNAP"):
            return self.stream_slowly(2, {"error": {"message": "The SECRET upstream broke"}})
        if "DRIP" in words:
            return self.stream_slowly(150, {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]})
        message, finish = answer(request, words)
        usage = None if request.get("model") == "uncounted" else usage_of(request, words)
        base = {"id": "c1", "created": int(time.time()), "model": request.get("model")}
        if not request.get("stream"):
            choice = {"index": 0, "message": message, "finish_reason": finish}
            return self.reply(200, base | {"object": "chat.completion", "usage": usage, "choices": [choice]})
        chunks = [
            {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
            {"choices": [], "usage": usage},
        ]
        events = [json.dumps(base | {"object": "chat.completion.chunk"} | chunk) for chunk in chunks]
        return self.reply(
            200, "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"]), "text/event-stream"
        )


if __name__ == "__main__":
    with ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler) as server:
        print("ready", flush=True)
        server.serve_forever()
