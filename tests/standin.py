"""A loopback server that answers as the Anthropic, OpenAI and Ollama APIs are documented to."""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKENS_IN, TOKENS_OUT = 100, 20


@dataclass
class Answer:
    """`content` is the model's text, or JSON for it. `end` is done, cut or refused.

    With an error's `status`, `content` is its message. `raw` replaces the whole body.
    """

    content: object = ""
    end: str = "done"
    status: int = 200
    raw: bytes | None = None


@dataclass
class Call:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        """The user's message."""
        return self.body.get("input") or self.body["messages"][-1]["content"]

    @property
    def note(self):
        """What is between the tags, less the headings of its pieces."""
        quoted = re.search(r"<(note[-\w]*)>\n(.*)\n</\1>", self.text, re.DOTALL)[2]
        return re.sub(r"(?m)^\[\d+\] .*\n", "", quoted)

    @property
    def is_repair(self):
        return "nearest_passage" in self.text


def _anthropic(answer, text):
    reason = {"done": "end_turn", "cut": "max_tokens", "refused": "refusal"}[answer.end]
    thought = {"type": "thinking", "thinking": "Let me see.", "signature": "x"}
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": [thought, {"type": "text", "text": text}],
        "stop_reason": reason,
        "usage": {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT},
    }


def _responses(answer, text):
    part = {"type": "output_text", "text": text, "annotations": []}
    if answer.end == "refused":
        part = {"type": "refusal", "refusal": "I cannot help with that."}
    message = {"type": "message", "id": "m", "role": "assistant", "content": [part]}
    return {
        "id": "resp_1",
        "object": "response",
        "model": "m",
        "status": "incomplete" if answer.end == "cut" else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if answer.end == "cut" else None,
        "output": [{"type": "reasoning", "id": "r", "summary": []}, message],
        "usage": {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT},
    }


def _chat(answer, text):
    message = {"role": "assistant", "content": text, "refusal": None}
    if answer.end == "refused":
        message |= {"content": None, "refusal": "I cannot help with that."}
    reason = "length" if answer.end == "cut" else "stop"
    return {
        "id": "c",
        "object": "chat.completion",
        "model": "m",
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": TOKENS_IN, "completion_tokens": TOKENS_OUT},
    }


def _ollama(answer, text):
    # It has no word for a refusal: the model just says so.
    text = "I cannot help with that." if answer.end == "refused" else text
    return {
        "model": "m",
        "done": True,
        "response": text,
        "message": {"role": "assistant", "content": text},
        "done_reason": "length" if answer.end == "cut" else "stop",
        "prompt_eval_count": TOKENS_IN,
        "eval_count": TOKENS_OUT,
    }


_APIS = {
    r"/messages$|/invoke$|:rawPredict$": _anthropic,
    r"/responses$": _responses,
    r"/chat/completions$": _chat,
    r"^/api/(chat|generate)$": _ollama,
}
_FIXED = {
    "/api/tags": {
        "models": [
            {"name": "tiny:latest", "model": "tiny:latest"},
            {
                "name": "Helper:latest",
                "model": "Helper:latest",
                "remote_host": "https://ollama.com:443",
            },
        ]
    },
    "/api/embed": {"model": "m", "embeddings": [[0.5, 0.25]]},
    "/token": {"access_token": "google-token", "expires_in": 3600},
}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(200, _FIXED[self.path]) if self.path in _FIXED else self._send(404, {})

    def do_POST(self):
        data = self.rfile.read(int(self.headers["content-length"]))
        path, standin = self.path.partition("?")[0], self.server.standin
        if path in _FIXED:
            return self._send(200, _FIXED[path])
        call = Call(path, {k.lower(): v for k, v in self.headers.items()}, json.loads(data))
        standin.calls.append(call)
        answer = standin.script.pop(0) if standin.script else standin.answer(call)
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        api = next(api for pattern, api in _APIS.items() if re.search(pattern, path))
        if answer.status != 200:
            said = answer.content or "It went wrong."
            error = said if api is _ollama else {"type": "api_error", "message": said}
            return self._send(answer.status, answer.raw or {"error": error})
        if api is _ollama and call.body.get("stream", True):
            return self._stream(answer.content)
        text = answer.content if isinstance(answer.content, str) else json.dumps(answer.content)
        return self._send(200, answer.raw or api(answer, text))

    def _stream(self, pieces):
        self.send_response(200)
        self.send_header("content-type", "application/x-ndjson")
        self.end_headers()
        for piece in pieces:
            line = {"message": {"role": "assistant", "content": piece}, "done": False}
            self.wfile.write(json.dumps(line).encode() + b"\n")

    def _send(self, status, body):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(OSError):  # The client may have given up.
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(data)))
            self.send_header("retry-after-ms", "1")
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


@dataclass
class StandIn:
    """Answers from `script` first, and then with `answer(call)`."""

    answer: object = lambda call: {"nodes": [], "edges": []}
    script: list = field(default_factory=list)
    calls: list = field(default_factory=list)

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.standin = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
