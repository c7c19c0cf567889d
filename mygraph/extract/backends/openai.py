"""OpenAI's Responses API, or Chat Completions for a server that is only compatible."""

import os
import re

import openai
from openai.types.responses import ResponseTextConfigParam
from openai.types.shared_params import ResponseFormatJSONSchema

from mygraph.core.errors import InputError, ModelError
from mygraph.core.places import host_of, is_loopback
from mygraph.extract import backends
from mygraph.extract.backends import Reply, Task, Unavailable, environment, faults
from mygraph.extract.backends.relay import relay_of

DEFAULT_MODEL = "gpt-6.1-terra"
_OPENAI = "https://api.openai.com/v1"
# Other servers that offer Responses have been seen to call a cut-off reply completed.
_HAS_RESPONSES = re.compile(r"(?:.+\.)?(?:api\.openai\.com|openai\.azure\.com)(?::443)?")


class OpenAIBackend:
    parallel = 4

    def __init__(self, model: str) -> None:
        url, key = os.environ.get("OPENAI_BASE_URL") or _OPENAI, os.environ.get("OPENAI_API_KEY")
        self.model, self.address = model or DEFAULT_MODEL, host_of(url)
        if not self.address:
            raise InputError(f"OPENAI_BASE_URL is {url!r}. Begin it with http:// or https://.")
        is_openai = bool(_HAS_RESPONSES.fullmatch(self.address))
        if is_openai and not key:
            raise Unavailable(
                "--backend openai found no credentials. Set OPENAI_API_KEY, or OPENAI_BASE_URL "
                "for a compatible server."
            )
        self._api = os.environ.get("MYGRAPH_OPENAI_API") or ("responses" if is_openai else "chat")
        if self._api not in ("responses", "chat"):
            raise InputError(f"MYGRAPH_OPENAI_API is {self._api!r}. Set it to responses or chat.")
        self.relay = relay_of(url, self.model) if is_loopback(self.address) else ""
        is_local = is_loopback(self.address) and not self.relay
        self.window = environment.window(
            backends.SMALL_WINDOW if is_local else backends.LARGE_WINDOW
        )
        self._client = openai.OpenAI(
            api_key=key or "none",  # The SDK insists on one; a local server does not.
            base_url=url,
            max_retries=0,
            timeout=environment.timeout(),
        )

    def complete(self, task: Task, max_tokens: int) -> Reply:
        try:
            return (self._chat if self._api == "chat" else self._respond)(task, max_tokens)
        except openai.APIStatusError as error:
            headers = error.response.headers
            raise faults.status_error(self, error.status_code, error.body, headers) from error
        except openai.APITimeoutError as error:
            raise faults.timed_out(self) from error
        except openai.APIConnectionError as error:
            raise faults.unreachable(self) from error
        except (openai.APIError, AttributeError, IndexError, TypeError, ValueError) as error:
            raise ModelError(faults.NOT_A_REPLY) from error

    def _respond(self, task: Task, max_tokens: int) -> Reply:
        form: ResponseTextConfigParam = {
            "format": {
                "type": "json_schema",
                "name": "reply",
                "schema": task.schema,
                "strict": True,
            }
        }
        response = self._client.responses.create(
            model=self.model,
            instructions=task.instructions,
            input=task.message,
            max_output_tokens=max_tokens,
            text=openai.omit if task.is_spelt_out else form,
            store=False,  # or OpenAI keeps the note for a month or more
        )
        if said := response.to_dict(warnings=False).get("error"):
            raise faults.error_in_reply(self, said)
        parts = [
            part for item in response.output if item.type == "message" for part in item.content
        ]
        fault = faults.stopped("refusal") if any(part.type == "refusal" for part in parts) else ""
        if response.status != "completed":
            details = response.incomplete_details
            fault = faults.stopped(details.reason if details else None) or faults.stopped(
                response.status
            )
        usage = response.usage
        tokens = (usage.input_tokens, usage.output_tokens) if usage else (0, 0)
        return Reply(response.output_text, *tokens, fault)

    def _chat(self, task: Task, max_tokens: int) -> Reply:
        form: ResponseFormatJSONSchema = {
            "type": "json_schema",
            "json_schema": {"name": "reply", "schema": task.schema, "strict": True},
        }
        completion = self._client.chat.completions.create(
            model=self.model,
            messages=[
                {"role": "system", "content": task.instructions},
                {"role": "user", "content": task.message},
            ],
            max_tokens=max_tokens,  # the older name, which is the one that such servers know
            response_format=openai.omit if task.is_spelt_out else form,
        )
        for part in (completion, *(completion.choices or ())):
            if said := getattr(part, "error", None):
                raise faults.error_in_reply(self, said)
        choice, usage = completion.choices[0], completion.usage
        fault = faults.stopped("refusal" if choice.message.refusal else choice.finish_reason)
        tokens = (usage.prompt_tokens, usage.completion_tokens) if usage else (0, 0)
        return Reply(choice.message.content or "", *tokens, fault)
