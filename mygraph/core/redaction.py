"""What all text passes on its way in: private parts and secrets go, before anything is kept."""

import math
from typing import Any

from mygraph.core.decoding import encodable, plain_text
from mygraph.core.private import without_private
from mygraph.core.secrets import without_secrets

_CUES = ("pass", "secret", "token", "key")


def fit_to_keep(text: str) -> str:
    """What may be stored, logged or sent of a text. Its lines keep their numbers."""
    return without_secrets(without_private(plain_text(text)))


def clean_query(text: str) -> str:
    """A query, or a name to look up, as it may be logged or sent."""
    return fit_to_keep(text.replace("\0", " ")).strip()


def clean(value: Any) -> Any:
    """JSON with every string fit to keep, at any depth, and without what JSON cannot hold."""
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, dict):
        return {encodable(key): _clean_field(key, item) for key, item in value.items()}
    if isinstance(value, list):
        return [clean(item) for item in value]
    if isinstance(value, str):
        # Other programs' clients find a text again by its very characters, line ends too.
        return without_secrets(without_private(encodable(value))).replace("\0", "\ufffd")
    return value


def _clean_field(name: str, value: Any) -> Any:
    """A field's name can be all that tells a secret, as in `{"api_key": ...}`."""
    value = clean(value)
    if isinstance(value, str) and any(cue in name.lower() for cue in _CUES):
        return without_secrets(f'{name}: "{value}"').removeprefix(f'{name}: "').removesuffix('"')
    return value
