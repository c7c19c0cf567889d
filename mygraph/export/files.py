"""Write an export where the user asked, but never over what it was made from."""

from pathlib import Path

from mygraph.errors import InputError, UsageError
from mygraph.model.text import encodable
from mygraph.model.vocabulary import CONTEXT_TITLE
from mygraph.store.store import Store


def write_export(store: Store, path: Path, text: str) -> None:
    target, root = path.expanduser().resolve(), store.layout.parent or store.layout
    if target == root.graph or target.is_relative_to(root.sidecar):
        raise UsageError(f"{path} is part of the store. Give --out another path.")
    try:
        is_source = store.read(lambda graph: graph.sources_at(encodable(str(target))))
        # An earlier export that was ingested with its folder is still only an export.
        if is_source and target.exists() and CONTEXT_TITLE.encode() not in target.read_bytes()[:80]:
            raise UsageError(f"{path} is one of your notes. Give --out another path.")
        target.write_bytes(text.encode())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give --out another path.") from None
