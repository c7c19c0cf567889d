"""Whether an Ollama passes a model's prompts on to another machine, as it does for its cloud."""

import json
import re
from base64 import b64encode
from http.client import HTTPException
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

from mygraph.core.places import host_of

_CLOUD = "ollama.com"
# Ollama sends such a name to its cloud even if it was never pulled.
_CLOUD_TAG = re.compile(r":(?:[^:/]*-)?cloud$")
_IMPLIED = re.compile(r"^(?:\w+://)?(?:registry\.ollama\.ai/)?(?:library/)?|:latest$")
_PATIENCE = 10


def relay_of(url: str, model: str) -> str:
    """The host that the server at `url` would pass a prompt on to, or "".

    Ollama also speaks the other two APIs. For a server that lists no models, the name must tell.
    """
    try:
        return relay_in(listing_at(url), model)
    except (OSError, HTTPException, LookupError, TypeError, ValueError):
        return relay_in({"models": []}, model)


def relay_in(listing: Any, model: str) -> str:
    """`listing` is Ollama's answer to /api/tags. A copy of a cloud model may have any name."""
    name = _plain(model)
    if _CLOUD_TAG.search(name):
        return _CLOUD
    for entry in listing["models"] or ():
        if _plain(entry["name"]) == name and entry.get("remote_host"):
            return (host_of(entry["remote_host"]) or _CLOUD).removesuffix(":443")
    return ""


def listing_at(url: str) -> Any:
    """Not through Ollama's SDK, which drops `remote_host` and may not be installed."""
    parts = urlsplit(url)
    root = parts.path.rstrip("/").removesuffix("/v1")
    request = Request(f"{parts.scheme}://{host_of(url)}{root}/api/tags")
    if parts.username:
        secret = unquote(f"{parts.username}:{parts.password or ''}")
        request.add_header("Authorization", f"Basic {b64encode(secret.encode()).decode()}")
    with build_opener(ProxyHandler({})).open(request, timeout=_PATIENCE) as reply:
        return json.load(reply)


def _plain(name: str) -> str:
    return _IMPLIED.sub("", name.strip().lower())
