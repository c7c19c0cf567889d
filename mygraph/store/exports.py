"""Files that mykg makes outside its store: where they go, and how they stay out of git."""

import logging
import os
import re
import tempfile
from pathlib import Path

from mygraph.core.decoding import parse_json, read_text
from mygraph.core.errors import InputError
from mygraph.core.places import git_folder
from mygraph.store.disk import cause
from mygraph.store.layout import Layout

# How the one export that is large JSON begins: it need not be parsed to be told from a graph.
_OUR_JSON_LD = b'{"@context": {"dcterms"'

log = logging.getLogger(__name__)

_COMMENT = b"# Private to mykg. `git add --force` adds it all the same."


def beside_graph(layout: Layout, suffix: str) -> Path:
    """The graph's own name with `suffix`. A space's export goes beside the store, not into it."""
    graph = layout.root.graph
    stem = f"{graph.stem}.{layout.graph.parent.name}" if layout.parent else graph.stem
    path = graph.with_name(stem + suffix)
    return graph.with_name(f"{stem}.export{suffix}") if path == graph or is_graph(path) else path


def default_place(layout: Layout, suffix: str) -> Path:
    """Where an export goes that was given no name: beside the graph, and out of git."""
    path = beside_graph(layout, suffix)
    keep_out_of_git(path)
    return path


def in_store(layout: Layout, name: str) -> Path:
    """A path for a page in the store's folder, or else in a temporary one."""
    # Reading a graph file that has no store creates nothing beside it. A store may be read-only.
    folder = (
        layout.sidecar if os.access(layout.sidecar, os.W_OK) else tempfile.mkdtemp(prefix="mykg-")
    )
    return Path(folder) / name


def is_graph(path: Path) -> bool:
    """Whether a file is somebody's graph, which no export may replace."""
    if Layout(path).journal.exists():
        return True
    if b"{" not in (start := first_bytes(path)) or start.startswith(_OUR_JSON_LD):
        return False
    try:
        data = parse_json(read_text(path), path)
    except InputError:
        return False
    return isinstance(data, dict) and isinstance(data.get("nodes"), dict)


def first_bytes(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(80)


def keep_out_of_git(path: Path) -> None:
    """List a file or folder in its repository's info/exclude, which is never committed.

    Call it before making `path`: one that exists may be the user's own, and is left alone.
    """
    try:
        folder = path.parent.resolve()
        for top in () if path.exists() else (folder, *folder.parents):
            if repository := git_folder(top):
                name = (folder / path.name).relative_to(top).as_posix()
                _add_line(repository / "info" / "exclude", _pattern(name))
                return
    except OSError as error:
        log.warning(
            "%s could not be kept out of git (%s: %s). Add it to .gitignore.",
            path,
            error.filename,
            cause(error),
        )


def _pattern(name: str) -> bytes:
    """Matches that path from the top. A pattern cannot hold a line break, so ? stands for one."""
    literal = re.sub(r"[\\*?\[ ]", r"\\\g<0>", name)
    return os.fsencode("/" + re.sub(r"[\r\n]", "?", literal))


def _add_line(file: Path, line: bytes) -> None:
    held = file.read_bytes() if file.exists() else b""
    if line not in held.splitlines():
        file.parent.mkdir(exist_ok=True)
        lead = b"\n" if held and not held.endswith(b"\n") else b""
        with file.open("ab") as out:
            out.write(b"%b%b\n%b\n" % (lead, _COMMENT, line))
