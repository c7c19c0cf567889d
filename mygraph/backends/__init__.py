"""Language models behind one interface: a task goes in, and JSON text of its schema comes out.

A provider's own variables, such as its key and address, are read when its backend is opened.
"""

import importlib
import ipaddress
import math
import os
from dataclasses import dataclass
from typing import Protocol
from urllib.parse import urlsplit

from mygraph.errors import InputError, ModelError, UsageError, missing_extra
from mygraph.model.records import Json
from mygraph.model.text import one_line

RULES, CLAUDE, OPENAI, OLLAMA = BACKENDS = ("rules", "claude", "openai", "ollama")
EXTRAS = {CLAUDE: "anthropic", OPENAI: "openai", OLLAMA: "ollama"}
RETRIES = 4
# Enough for the longest prompt and reply that mykg uses, and less than any hosted model has.
LARGE_WINDOW, SMALL_WINDOW = 32_768, 8192
_MIN_WINDOW = 4096

NOT_A_REPLY = "the server's answer is not a reply of this API. Check the server's address."


@dataclass(frozen=True)
class Task:
    instructions: str
    text: str
    schema: Json
    # What the graph holds. It only helps, so a reply is good even after this has changed.
    background: str = ""

    @property
    def message(self) -> str:
        return f"{self.background}\n\n{self.text}".lstrip()


@dataclass(frozen=True)
class Reply:
    """`fault` says why a reply that was paid for cannot be used."""

    text: str
    input_tokens: int = 0
    output_tokens: int = 0
    fault: str = ""


class Unavailable(ModelError):
    """No call can succeed until the user mends something, so the run should stop."""


class Backend(Protocol):
    model: str
    address: str  # where the text goes
    window: int  # tokens of prompt and reply together
    parallel: int

    def complete(self, task: Task, max_tokens: int) -> Reply:
        """Retries what may pass, then raises ModelError. Safe to call from several threads."""


def open_backend(name: str, model: str = "") -> Backend:
    if name not in EXTRAS:
        raise UsageError(
            f"There is no backend called {name!r}. Use --backend rules, claude, openai or ollama."
        )
    try:
        module = importlib.import_module(f"{__name__}.{name}")
    except ImportError:
        raise missing_extra(f"--backend {name}", EXTRAS[name]) from None
    backend: Backend = module.Model(model)
    return backend


def closed(**properties: Json) -> Json:
    """An object's schema in the form that every provider can enforce."""
    shape = {"type": "object", "properties": properties, "required": list(properties)}
    return shape | {"additionalProperties": False}


def window(default: int, *variables: str) -> int:
    return int(_number(default, _MIN_WINDOW, "MYGRAPH_WINDOW", *variables))


def timeout(*variables: str) -> float:
    return _number(600, 0.1, "MYGRAPH_TIMEOUT", *variables)


def _number(default: float, least: float, *variables: str) -> float:
    for variable in variables:
        if text := os.environ.get(variable):
            try:
                if least <= (number := float(text)) < math.inf:
                    return number
            except ValueError:
                pass
            raise InputError(f"{variable} is {text!r}. Set it to a number, {least} or more.")
    return default


def host_of(url: object) -> str:
    """Without any password that the address holds."""
    return urlsplit(str(url)).netloc.rpartition("@")[2]


def is_loopback(address: str) -> bool:
    """`address` is a host, perhaps with a port."""
    try:
        host = address if address == "::1" else urlsplit(f"//{address}").hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def stopped(reason: str | None) -> str:
    """The fault of a reply that did not reach its end, from any provider's word for why."""
    if reason in ("length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"):
        return (
            "the reply was cut off at its length limit. Try again, raise MYGRAPH_WINDOW for a "
            "local model, or use another --model."
        )
    if reason in ("refusal", "content_filter"):
        return "the model refused to answer. Use another --model, or --backend rules."
    return f"the model stopped early ({reason}). Try again, or use another --model."


def status_error(backend: Backend, status: int, said: object) -> ModelError:
    """What an HTTP error means, once the retries are used up. `said` is its body."""
    while isinstance(said, dict) and (inner := said.get("error") or said.get("message")):
        said = inner
    cause = f"{backend.address} answered {status}: {one_line(str(said), 300).rstrip('.')}."
    if status in (401, 402, 403):
        return Unavailable(f"{cause} Check your key, and that it may use {backend.model}.")
    if status == 404:
        return Unavailable(f"{cause} Check --model, which is {backend.model}, and the address.")
    if status in (408, 429) or status >= 500:
        return ModelError(f"{cause} It was tried {RETRIES + 1} times. Run this again later.")
    return ModelError(f"{cause} Check --model, and that MYGRAPH_WINDOW is no more than it has.")


def timed_out(backend: Backend) -> ModelError:
    return ModelError(f"{backend.address} did not answer in time. Raise MYGRAPH_TIMEOUT.")


def unreachable(backend: Backend) -> Unavailable:
    return Unavailable(f"cannot reach {backend.address}. Check the address and your connection.")
