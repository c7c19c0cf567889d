"""Claude, through Anthropic's API, Microsoft Foundry, Amazon Bedrock or Google Vertex AI."""

from typing import Any

import anthropic
from anthropic.types import Message, OutputConfigParam

from mygraph.core.errors import ModelError, MykgError, missing_extra
from mygraph.core.places import host_of, is_loopback
from mygraph.core.printing import one_line
from mygraph.extract import backends
from mygraph.extract.backends import Reply, Task, Unavailable, environment, faults
from mygraph.extract.backends.providers import ANTHROPIC, BEDROCK, FOUNDRY, VERTEX, claude_provider
from mygraph.extract.backends.relay import relay_of

DEFAULT_MODEL = "claude-sonnet-5-6"
_CLIENTS: dict[str, Any] = {
    ANTHROPIC: anthropic.Anthropic,
    FOUNDRY: anthropic.AnthropicFoundry,
    BEDROCK: anthropic.AnthropicBedrock,
    VERTEX: anthropic.AnthropicVertex,
}


class ClaudeBackend:
    parallel = 4

    def __init__(self, model: str) -> None:
        found = claude_provider()
        self._provider = found.name if found else ANTHROPIC
        # Bedrock serves current models only through an inference profile.
        profile = "global.anthropic." if self._provider == BEDROCK else ""
        self.model = model or profile + DEFAULT_MODEL
        self.window = environment.window(backends.LARGE_WINDOW)
        options = {"max_retries": 0, "timeout": environment.timeout()}
        try:
            client = _CLIENTS[self._provider](**options, open_telemetry=False)
        except Exception as error:
            raise self._not_set_up(error) from error
        if self._provider == ANTHROPIC and not (
            client.api_key or client.auth_token or client.credentials
        ):
            raise Unavailable(
                "--backend claude found no credentials. Set ANTHROPIC_API_KEY, or the variables "
                "of Foundry, Bedrock or Vertex."
            )
        self._client: anthropic.Anthropic = client
        self.address = host_of(client.base_url)
        may_be_ollama = self._provider == ANTHROPIC and is_loopback(self.address)
        self.relay = relay_of(str(client.base_url), self.model) if may_be_ollama else ""

    def complete(self, task: Task, max_tokens: int) -> Reply:
        form: OutputConfigParam = {"format": {"type": "json_schema", "schema": task.schema}}
        try:
            # Not `parse`, which raises on a cut-off reply before its reason can be read.
            message = self._client.messages.create(
                model=self.model,
                max_tokens=max_tokens,
                system=task.instructions,
                messages=[{"role": "user", "content": task.message}],
                output_config=anthropic.omit if task.is_spelt_out else form,
            )
        except anthropic.APIStatusError as error:
            headers = error.response.headers
            raise faults.status_error(self, error.status_code, error.body, headers) from error
        except anthropic.APITimeoutError as error:
            raise faults.timed_out(self) from error
        except anthropic.APIConnectionError as error:
            raise faults.unreachable(self) from error
        except (anthropic.APIError, ValueError) as error:
            raise ModelError(faults.NOT_A_REPLY) from error
        except Exception as error:  # Each cloud's library has its own errors for signing in.
            raise self._not_set_up(error) from error
        if said := getattr(message, "error", None):
            raise faults.error_in_reply(self, said)
        try:
            return _reply(message)
        except (AttributeError, TypeError) as error:
            raise ModelError(faults.NOT_A_REPLY) from error

    def _not_set_up(self, error: Exception) -> MykgError:
        if isinstance(error, ImportError) or isinstance(error.__cause__, ImportError):
            return Unavailable(missing_extra(f"Claude on {self._provider}", self._provider))
        return Unavailable(f"cannot use Claude on {self._provider}: {one_line(str(error), 400)}")


def _reply(message: Message) -> Reply:
    text = "".join(block.text for block in message.content if block.type == "text")
    fault = faults.stopped(message.stop_reason)
    usage = message.usage
    cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
    return Reply(text, usage.input_tokens + cached, int(usage.output_tokens), fault)
