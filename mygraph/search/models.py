"""Which models a graph has been indexed with. Search uses those, and never fetches one."""

import json
from collections.abc import Mapping
from pathlib import Path

import platformdirs

from mygraph.core.commands import command_line
from mygraph.core.errors import StoreError
from mygraph.store.disk import encode, replace_file
from mygraph.store.layout import Layout

EMBEDDING, RERANK = ("semantic", "paraphrase"), "rerank"
DEFAULTS = {
    "semantic": "intfloat/e5-small-v2",
    "paraphrase": "",
    RERANK: "cross-encoder/ms-marco-MiniLM-L6-v2",
}


def models_folder() -> Path:
    return platformdirs.user_cache_path("mykg", appauthor=False) / "models"


def chosen(layout: Layout) -> dict[str, str]:
    """By lens, with "" for none. Empty until `mykg index --semantic` has been run."""
    path = layout.vectors / "models.json"
    try:
        found = json.loads(path.read_bytes())
        return {lens: str(found[lens]) for lens in DEFAULTS if lens in found}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, AttributeError) as error:
        raise StoreError(
            f"{path}: cannot be read. Run `{command_line('index --semantic')}`."
        ) from error


def choose(layout: Layout, models: Mapping[str, str]) -> None:
    layout.create()
    layout.vectors.mkdir(exist_ok=True)
    replace_file(layout.vectors / "models.json", [encode({**models})], layout.vectors)
