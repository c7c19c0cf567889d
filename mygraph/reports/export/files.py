"""Write an export, but never over a graph or what it was made from."""

from collections.abc import Iterable
from contextlib import closing, nullcontext
from pathlib import Path

from mygraph.core.decoding import encodable
from mygraph.core.errors import InputError, UsageError
from mygraph.core.places import real_path
from mygraph.core.printing import masked
from mygraph.core.vocabulary import CONTEXT_TITLE
from mygraph.sources.reading import MARKDOWN_SUFFIXES, NOTE_SUFFIXES
from mygraph.store.disk import mend, replace_file
from mygraph.store.exports import first_bytes, is_graph
from mygraph.store.reader import Reader
from mygraph.store.store import Store


def write_export(store: Store, path: Path, text: str, *, is_markdown: bool = False) -> None:
    """Write text as UTF-8, unless that would replace a note, a graph or its store."""
    write(destination(store, path, is_markdown=is_markdown), [text])


def destination(store: Store, path: Path, *, is_markdown: bool = False) -> Path:
    """The file that a user's path leads to. Raises UsageError if it must not be replaced."""
    target, root = real_path(path), store.layout.root
    try:
        if target == root.graph or target.is_relative_to(root.sidecar):
            raise UsageError(f"{path} is part of the store. Name another file.")
        if is_graph(target):
            raise UsageError(
                f"{path} is a graph, which an export would destroy. Name another file."
            )
        if target.suffix.lower() in MARKDOWN_SUFFIXES and not is_markdown and not target.exists():
            raise UsageError(f"{path} would be read as a note. Name it with another suffix.")
        # An earlier export that was ingested with its folder is still only an export.
        if (start := first_bytes(target)) and CONTEXT_TITLE.encode() not in start:
            looks_like_a_note = target.suffix.lower() in NOTE_SUFFIXES and not is_markdown
            if looks_like_a_note or _is_source(store, target):
                raise UsageError(f"{path} looks like one of your notes. Name another file.")
    except OSError as error:
        raise _cannot_write(path, error) from None
    if target.is_dir() or not target.parent.is_dir():
        cause = "this is a folder" if target.is_dir() else "its folder does not exist"
        raise InputError(f"{path}: {cause}. Name another file.")
    # A pipe, such as /dev/stdout, cannot be opened by the name that it resolves to.
    return path if path.exists() and not path.is_file() else target


def write(path: Path, chunks: Iterable[str]) -> Path:
    """A failed export leaves the last one as it was."""
    content = (encodable(masked(chunk)).encode() for chunk in chunks)
    try:
        if path.exists() and not path.is_file():
            with path.open("wb") as pipe:
                pipe.writelines(content)
        else:
            replace_file(path, content, path.parent)
    except OSError as error:
        raise _cannot_write(path, error) from None
    return path


def _is_source(store: Store, path: Path) -> bool:
    """In any space."""
    root = store.layout.root
    for layout in map(root.space, root.space_names()):
        with nullcontext(store) if layout == store.layout else closing(Reader(layout)) as reader:
            if reader.read(lambda graph: graph.sources_in(encodable(str(path)))):
                return True
    return False


def _cannot_write(path: Path, error: OSError) -> InputError:
    return InputError(
        f"{path}: cannot write ({error.strerror}). {mend(error)}, or name another file."
    )
