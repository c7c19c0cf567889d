"""Ollama's own API, and the client that the tools in ollama_proxy share."""

import json
import os
import re

import httpx
import ollama

from mygraph.core.errors import InputError, ModelError
from mygraph.core.places import host_of
from mygraph.core.records import Json
from mygraph.extract import backends
from mygraph.extract.backends import Reply, Task, Unavailable, environment, faults
from mygraph.extract.backends.relay import relay_of

DEFAULT_MODEL = "gemma4:e4b"
_PORT = 11434


def base_url() -> str:
    variable = "OLLAMA_BASE_URL" if os.environ.get("OLLAMA_BASE_URL") else "OLLAMA_HOST"
    text = os.environ.get(variable, "").strip()
    # OLLAMA_HOST also tells the server where to listen: "0.0.0.0" and ":8000" are usual.
    text = re.sub(r"^(\w+://)?(?:0\.0\.0\.0|(?=:\d|$))", r"\g<1>127.0.0.1", text)
    try:
        url = httpx.URL(text if "://" in text else f"http://{text}")
    except httpx.InvalidURL:
        raise InputError(f"{variable} is {text!r}. Set it to an address, as host:port.") from None
    return str(url if url.port or "://" in text else url.copy_with(port=_PORT)).rstrip("/")


def timeout() -> float:
    return environment.timeout("OLLAMA_TIMEOUT_S")


class _WholePrompts(httpx.HTTPTransport):
    """Ollama cuts an overlong prompt in silence unless told not to, and the SDK cannot tell it."""

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        if request.url.path.endswith(("/api/chat", "/api/generate", "/api/embed")):
            body = json.loads(request.content) | {"truncate": False, "shift": False}
            del request.headers["content-length"]
            request = httpx.Request(
                request.method,
                request.url,
                headers=request.headers,
                json=body,
                extensions=request.extensions,
            )
        return super().handle_request(request)


def _bounded(task: Task) -> Json:
    """A small model can repeat an item for ever. A short text has only so many things in it."""
    most = 4 + max(len(task.text.splitlines()), len(task.text.encode()) // 40)
    fields = {
        name: field | {"maxItems": most} if field["type"] == "array" and most <= 60 else field
        for name, field in task.schema["properties"].items()
    }
    return task.schema | {"properties": fields}


class OllamaBackend:
    # A server works on one prompt at a time by default, and a wait in its queue counts as slow.
    parallel = 2

    def __init__(self, model: str) -> None:
        url = base_url()
        self.model, self.address = model or DEFAULT_MODEL, host_of(url)
        self.relay = relay_of(url, self.model)
        window = backends.LARGE_WINDOW if self.relay else backends.SMALL_WINDOW
        self.window = environment.window(window, "GEMMA_NUM_CTX")
        self._client = ollama.Client(url, timeout=timeout(), transport=_WholePrompts())

    def call(self, method: str, **arguments: object) -> Json:
        """Call a method of the SDK. Returns Ollama's reply."""
        try:
            reply = getattr(self._client, method)(**arguments)
        except ollama.ResponseError as error:
            raise self._refusal(error, arguments.get("model")) from error
        except httpx.TimeoutException as error:
            raise faults.timed_out(self) from error
        except httpx.TransportError as error:
            raise faults.unreachable(self) from error
        except ConnectionError as error:
            mend = "Start it with `ollama serve`, or set OLLAMA_BASE_URL."
            raise Unavailable(f"cannot reach Ollama at {self.address}. {mend}") from error
        except (AttributeError, TypeError, ValueError) as error:
            raise ModelError(faults.NOT_A_REPLY) from error
        return dict(reply.model_dump(mode="json", exclude_none=True, by_alias=True))

    def complete(self, task: Task, max_tokens: int) -> Reply:
        reply = self.call(
            "chat",
            model=self.model,
            messages=[
                {"role": "system", "content": task.instructions},
                {"role": "user", "content": task.message},
            ],
            format=_bounded(task),
            think=self._thinking(task),
            options={"num_ctx": self.window, "num_predict": max_tokens, "temperature": 0.2},
        )
        tokens = reply.get("prompt_eval_count", 0), reply.get("eval_count", 0)
        # A server too old to know `shift` would have dropped the prompt's start to make room.
        reason = "length" if sum(tokens) > self.window else reply.get("done_reason")
        text = reply["message"].get("content", "")
        ignores_schema = not text.lstrip().startswith("{")
        return Reply(text, *tokens, faults.stopped(reason), ignores_schema)

    def _thinking(self, task: Task) -> str | bool | None:
        """Thought is slow. But some versions drop the schema for a model told not to think."""
        if "gpt-oss" in self.model:
            return "low"  # It cannot be told not to.
        return None if task.is_spelt_out and not self.relay else False

    def _refusal(self, error: ollama.ResponseError, model: object) -> ModelError:
        if error.status_code == 404 and "model" in error.error:
            mend = f"Run `ollama pull {model}`, or name another model."
            return Unavailable(f"Ollama at {self.address} has no model {model}. {mend}")
        if error.status_code == 400 and "context" in error.error:
            return ModelError(
                f"the prompt is longer than the window of {model}, and Ollama was told not to cut "
                "it. Set MYGRAPH_WINDOW to the model's own window, or use a larger model."
            )
        return faults.status_error(self, error.status_code, error.error)
