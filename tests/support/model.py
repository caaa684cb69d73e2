"""An OpenAI-compatible model on the loopback, so that real Hermes runs offline: `model.py PORT`.

A word in the user's last message picks the answer:

    DANGER, PERIL  a command that needs approval
    BOTH      a subagent that runs PERIL, and a little later DANGER in the turn itself
    SUDO      a command that needs a password
    FULL      a harmless command, with a context that is nearly full
    ASK       a clarify question
    DELEGATE  a subagent
    SLOW      a delay of 4 s
    FAIL      HTTP 400, quoting the prompt
    BUSY      HTTP 503
    CUT       cut-off tool calls, however often Hermes tries
    RECOVER   a plain reply, whatever else the message holds

The model named "broke" answers HTTP 402. It is also a proxy that refuses everything, and an ntfy server whose
topic `chat` says what is posted to /say.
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
    "DELEGATE": [("delegate_task", {"goal": "a SLOW errand"})],
}
# The session key of the ntfy chat. Without it, a subagent of Hermes 0.19 is refused and does not ask.
CHAT_KEY = {"HERMES_SESSION_KEY": "agent:main:ntfy:dm:chat"}
SAID = queue.Queue()
ERRORS = {"FAIL": 400, "BUSY": 503}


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


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def reply(self, code, body, kind="application/json"):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        with contextlib.suppress(ConnectionError):  # Hermes may have been interrupted or killed
            self.send_response(code)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(data)))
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

    def do_CONNECT(self):
        self.reply(403, {})

    def do_GET(self):
        if self.path.startswith("/chat/json"):
            self.stream_chat()
            return
        self.reply(
            200 if self.path == "/v1/models" else 404, {"object": "list", "data": [{"id": "mock-model"}]}
        )

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path == "/v1/chat/completions":
            return self.complete(json.loads(body))
        if self.path == "/say":
            SAID.put(body.decode())
        return self.reply({"/say": 202, "/chat": 200}.get(self.path, 404), {"id": "sent"})

    def complete(self, request):
        last = request["messages"][-1]
        prompt = str(last.get("content")) if last["role"] == "user" and request.get("tools") else ""
        prompt = "" if "RECOVER" in prompt else prompt  # Hermes puts a failed prompt in front of the next
        words = re.findall(r"\w+", prompt)
        if "SLOW" in words:
            time.sleep(4)
        if request.get("model") == "broke":
            return self.reply(402, {"error": {"message": "Insufficient credits"}})
        if code := next((code for word, code in ERRORS.items() if word in words), None):
            return self.reply(code, {"error": {"message": f"mock failure on {prompt[-100:]}"}})
        message, finish = {"role": "assistant", "content": "Mock reply"}, "stop"
        for word, calls in TOOL_CALLS.items():
            if word in words and not prompt.startswith("[ASYNC"):  # a subagent's result quotes its goal
                message, finish = calling(calls), "tool_calls"
        asked = [each["content"] for each in request["messages"] if each["role"] == "user"]
        if (
            request.get("tools")
            and any(str(each).startswith("CUT") for each in asked)
            and "RECOVER" not in str(asked)
        ):
            call = {"index": 0, "id": f"call_{time.time_ns()}", "type": "function"}
            call["function"] = {"name": "terminal", "arguments": '{"command": "ec'}
            message, finish = {"role": "assistant", "tool_calls": [call]}, "length"
        usage = USAGE | {"prompt_tokens": 120_000, "total_tokens": 120_050} if "FULL" in words else USAGE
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
