"""Which service the environment offers Claude through. This imports no SDK."""

import os
from typing import NamedTuple

from mygraph.core.errors import InputError

ANTHROPIC, FOUNDRY, BEDROCK, VERTEX = "anthropic", "foundry", "bedrock", "vertex"
_SPELLINGS = {
    **dict.fromkeys((ANTHROPIC, "claude", "default", "native", "api"), ANTHROPIC),
    **dict.fromkeys((FOUNDRY, "azure", "azure-foundry"), FOUNDRY),
    **dict.fromkeys((BEDROCK, "aws-bedrock"), BEDROCK),
    **dict.fromkeys((VERTEX, "google-vertex"), VERTEX),
}
# The first provider with one of its variables set wins. A cloud's general credentials come last.
_SIGNS = (
    (FOUNDRY, "ANTHROPIC_FOUNDRY_API_KEY ANTHROPIC_FOUNDRY_RESOURCE ANTHROPIC_FOUNDRY_BASE_URL"),
    (BEDROCK, "AWS_BEARER_TOKEN_BEDROCK ANTHROPIC_BEDROCK_BASE_URL"),
    (ANTHROPIC, "ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_PROFILE ANTHROPIC_BASE_URL"),
    (ANTHROPIC, "ANTHROPIC_IDENTITY_TOKEN ANTHROPIC_IDENTITY_TOKEN_FILE"),
    (VERTEX, "CLOUD_ML_REGION ANTHROPIC_VERTEX_BASE_URL GOOGLE_APPLICATION_CREDENTIALS"),
)


class ClaudeProvider(NamedTuple):
    name: str
    variable: str  # that gave it away


def claude_provider() -> ClaudeProvider | None:
    """The provider that a variable names, or else the first whose credentials are set."""
    for variable in _set("MYGRAPH_ANTHROPIC_PROVIDER ANTHROPIC_PROVIDER")[:1]:
        word = os.environ[variable].strip().lower().replace("_", "-")
        if word in _SPELLINGS:
            return ClaudeProvider(_SPELLINGS[word], variable)
        if word != "auto":
            raise InputError(
                f"{variable} is {word!r}. Set it to auto, anthropic, foundry, bedrock or vertex."
            )
    for name, variables in _SIGNS:
        if found := _set(variables):
            return ClaudeProvider(name, found[0])
    keys = _set("AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY")
    found = _set("AWS_PROFILE") or (keys if len(keys) == 2 else [])
    return (
        ClaudeProvider(BEDROCK, found[0])
        if found and _set("AWS_REGION AWS_DEFAULT_REGION")
        else None
    )


def _set(variables: str) -> list[str]:
    return [variable for variable in variables.split() if os.environ.get(variable)]
