"""What went wrong with a call, and the mend, in the same words for every provider."""

import re
from collections.abc import Mapping
from contextlib import suppress

from mygraph.core.errors import ModelError
from mygraph.core.printing import one_line
from mygraph.extract.backends import Backend, SchemaRefused, Transient, Unavailable

NOT_A_REPLY = "the server's answer is not in the format of this API. Check the server's address."

_CUT_OFF = (
    "length",
    "model_length",
    "max_tokens",
    "max_output_tokens",
    "model_context_window_exceeded",
)
# Providers give these a 400 or a 429. A mere rate limit may speak of quotas and billing too.
_NO_CREDIT = re.compile(
    r"insufficient.(?:quota|credit|balance|funds)|credit.balance.(?:is.too.low|exhausted)"
    r"|billing_(?:error|hard_limit|not_active)|(?:spend|usage)_limit_|budget_exceeded"
    r"|reached your [\w ]*usage limit",
    re.IGNORECASE,
)
_OF_THE_SCHEMA = re.compile(
    r"output_config|response_format|text\.format|json_schema|structured.output", re.IGNORECASE
)
_STATUS_OF_CODE = {"server_error": 500, "overloaded_error": 529, "rate_limit_exceeded": 429}


def stopped(reason: str | None) -> str:
    """The fault that a provider's word for a reply's end shows, or "".

    Servers have many words for a good end, so after an unknown one the reply's JSON decides.
    """
    reason = (reason or "").lower()
    if reason in _CUT_OFF:
        return (
            "the reply was cut off at its length limit. Try again, raise MYGRAPH_WINDOW for a "
            "local model, or use another --model."
        )
    if reason in ("refusal", "content_filter"):
        return "the model refused to answer. Use another --model, or --backend rules."
    if reason in ("error", "abort", "failed", "cancelled", "incomplete"):
        return f"the model stopped early ({reason}). Try again, or use another --model."
    return ""


def status_error(
    backend: Backend, status: int, body: object, headers: Mapping[str, str] | None = None
) -> ModelError:
    """What an HTTP error means."""
    cause = f"{backend.address} answered {status}: {_words(body)}."
    if status == 402 or (status < 500 and _NO_CREDIT.search(str(body))):
        return Unavailable(
            f"{cause} The account is out of credit, or at its spending limit. "
            "Add credit or raise the limit, and run this again."
        )
    if status in (401, 403):
        mend = "Run `ollama signin`" if backend.relay and status == 401 else "Check your key"
        return Unavailable(f"{cause} {mend}, and see that your account may use {backend.model}.")
    if status in (400, 404, 422) and _OF_THE_SCHEMA.search(str(body)):
        return SchemaRefused(f"{cause} Raise --max-calls, or use another --model.")
    if status == 404:
        return Unavailable(f"{cause} Check --model, which is {backend.model}, and the address.")
    if status in (408, 409, 429) or status >= 500:
        return Transient(ModelError(f"{cause} Run this again later."), _wait(headers or {}))
    return ModelError(
        f"{cause} Check --model, and that MYGRAPH_WINDOW is not larger than the model's "
        "context window."
    )


def error_in_reply(backend: Backend, error: object) -> ModelError:
    """An error under the status 200, as gateways and the Responses API give them."""
    code = (error.get("code") or error.get("type")) if isinstance(error, dict) else None
    if status := code if isinstance(code, int) else _STATUS_OF_CODE.get(str(code)):
        return status_error(backend, status, error)
    if _NO_CREDIT.search(str(error)):
        return status_error(backend, 402, error)
    return ModelError(
        f"{backend.address} gave an error: {_words(error)}. Try again, or use another --model."
    )


def timed_out(backend: Backend) -> Transient:
    late = f"{backend.address} did not answer in time. Raise MYGRAPH_TIMEOUT."
    return Transient(ModelError(late))


def unreachable(backend: Backend) -> Transient:
    gone = f"cannot reach {backend.address}. Check the address and your connection."
    return Transient(Unavailable(gone))


def _words(body: object) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return one_line(str(body), 300).rstrip(".")


def _wait(headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks for, if it names a number."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if (seconds := float(headers[name]) * unit) >= 0:
                return seconds
    return None
