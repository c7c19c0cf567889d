"""A loopback model for real assistants, which need Anthropic's or OpenAI's streamed replies."""

import json
import secrets
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    text: str = "Done."
    tool: str = ""
    arguments: object = None
    tokens: int = 100


def _messages(reply: Reply) -> list[dict[str, object]]:
    usage, key = {"input_tokens": reply.tokens, "output_tokens": 5}, secrets.token_hex(8)
    message = {"id": f"msg_{key}", "type": "message", "role": "assistant", "model": "m"}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}
    if reply.tool:
        block = {"type": "tool_use", "id": f"toolu_{key}", "name": reply.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    end = {"stop_reason": "tool_use" if reply.tool else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": end, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(reply: Reply) -> list[dict[str, object]]:
    content = [{"type": "output_text", "text": reply.text}]
    item = {"type": "message", "role": "assistant", "content": content}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "resp_1"}},
    ]


class _Handler(BaseHTTPRequestHandler):
    """Anything else, a request to be a proxy included, gets an error."""

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        apis = {"/v1/messages": _messages, "/v1/responses": _responses}
        if not (api := apis.get(self.path.partition("?")[0])):
            self.send_error(404)
            return
        self.server.last = body
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in api(
            self.server.script.pop(0) if self.server.script else self.server.otherwise
        ):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_: object) -> None:
        pass


class StreamingModel(ThreadingHTTPServer):
    """Answers from `script` first. `last` is the newest request."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.last = f"http://127.0.0.1:{self.server_port}", ""
        self.script: list[Reply] = []
        self.otherwise = Reply()
        threading.Thread(target=self.serve_forever, daemon=True).start()
