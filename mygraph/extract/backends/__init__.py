"""Language models behind one interface: a task goes in, and JSON text of its schema comes out."""

import importlib
import json
from dataclasses import dataclass, replace
from typing import Protocol, Self

from mygraph.core.errors import ModelError, UsageError, missing_extra
from mygraph.core.printing import masked
from mygraph.core.records import Json
from mygraph.core.vocabulary import RULES

CLAUDE, OPENAI, OLLAMA = "claude", "openai", "ollama"
BACKENDS = (RULES, CLAUDE, OPENAI, OLLAMA)
EXTRAS = {CLAUDE: "anthropic", OPENAI: "openai", OLLAMA: "ollama"}
_CLASSES = {CLAUDE: "ClaudeBackend", OPENAI: "OpenAIBackend", OLLAMA: "OllamaBackend"}
# Enough for the longest prompt and reply that mykg uses, and less than any hosted model has.
LARGE_WINDOW, SMALL_WINDOW = 32_768, 8192


@dataclass(frozen=True)
class Task:
    """One request to a model. Its reply must fit `schema`."""

    instructions: str
    text: str
    schema: Json
    # What the graph holds. It only helps, so a reply is good even after this has changed.
    background: str = ""
    is_spelt_out: bool = False

    @property
    def message(self) -> str:
        return masked(f"{self.background}\n\n{self.text}".lstrip())

    def spelt_out(self) -> Self:
        """For a server that will not hold a model to a schema: the instructions give it."""
        request = f"Answer with one JSON object alone, of this schema: {json.dumps(self.schema)}"
        return replace(self, instructions=f"{self.instructions}\n\n{request}", is_spelt_out=True)


@dataclass(frozen=True)
class Reply:
    """`fault` says why a reply that was paid for cannot be used."""

    text: str
    input_tokens: int = 0
    output_tokens: int = 0
    fault: str = ""
    ignores_schema: bool = False


class Unavailable(ModelError):
    """No call can succeed until the user mends something, so the run should stop."""


class Transient(ModelError):
    """Another try may succeed. `lasting` is the error if none does."""

    def __init__(self, lasting: ModelError, wait: float | None = None) -> None:
        super().__init__(str(lasting))
        self.lasting, self.wait = lasting, wait


class SchemaRefused(ModelError):
    """The server may take the task if it is spelt out."""


class Backend(Protocol):
    """A connection to one model of one provider."""

    model: str
    address: str  # of the server
    relay: str  # the host that it passes the text on to, if it is known to
    window: int  # tokens of prompt and reply together
    parallel: int

    def complete(self, task: Task, max_tokens: int) -> Reply:
        """One request, never retried, or ModelError. Safe to call from several threads."""


def open_backend(name: str, model: str = "") -> Backend:
    """Load a provider's SDK and connect. Raises if its extra is not installed."""
    if name not in EXTRAS:
        raise UsageError(
            f"There is no backend called {name!r}. Use --backend rules, claude, openai or ollama."
        )
    try:
        module = importlib.import_module(f"{__name__}.{name}")
    except ImportError:
        raise missing_extra(f"--backend {name}", EXTRAS[name]) from None
    backend: Backend = getattr(module, _CLASSES[name])(model)
    return backend


def closed(**properties: Json) -> Json:
    """An object's schema in the form that every provider can enforce."""
    shape = {"type": "object", "properties": properties, "required": list(properties)}
    return shape | {"additionalProperties": False}
