"""The eval log and the state log: lines of JSON that are only ever appended."""

import json
import logging
from collections.abc import Callable, Iterable
from contextlib import suppress

from mygraph.core.records import Json, now
from mygraph.store.disk import cannot_write, encode, private_opener, replace_file, sync_file
from mygraph.store.layout import Layout
from mygraph.store.shapes import has_shape

log = logging.getLogger(__name__)


def record_eval(layout: Layout, events: Iterable[Json]) -> None:
    """The eval log is a record of work, not a part of it, so a failure only warns."""
    try:
        _append(layout, "eval.jsonl", [{"ts": now(), **event} for event in events], sync=False)
    except OSError as error:
        log.warning("%s: the eval log was not written (%s).", layout.sidecar, error.strerror)


def record_state(layout: Layout, text: str) -> Json:
    """Durably append to the state log. Returns the entry."""
    entry = {"ts": now(), "entry": text}
    try:
        layout.create()
        _append(layout, "state.jsonl", [entry], sync=True)
    except OSError as error:
        raise cannot_write(layout.sidecar, error) from error
    return entry


def states(layout: Layout) -> list[Json]:
    """The entries of the state log, oldest first."""
    found = []
    with suppress(FileNotFoundError):
        for line in (layout.sidecar / "state.jsonl").read_bytes().splitlines():
            with suppress(ValueError):  # a line cut short by a crash
                entry = json.loads(line)
                if has_shape(entry, {"ts": str, "entry": str}):
                    found.append(entry)
    return found


def erase_eval(layout: Layout, is_doomed: Callable[[bytes], bool]) -> None:
    """A line that names no source may be about any, so it goes too."""
    path = layout.sidecar / "eval.jsonl"
    with suppress(FileNotFoundError), path.open("rb") as file:
        kept = [line for line in file if b'"source_id": "source:' in line and not is_doomed(line)]
        file.close()
        replace_file(path, kept, layout.sidecar)


def _append(layout: Layout, name: str, entries: list[Json], *, sync: bool) -> None:
    if not entries:
        return
    with open(layout.sidecar / name, "a+b", opener=private_opener) as file:
        file.seek(max(file.tell() - 1, 0))
        lead = b"" if file.read(1) in (b"\n", b"") else b"\n"
        # One write, so that lines from parallel processes do not interleave.
        file.write(lead + b"".join(encode(entry) + b"\n" for entry in entries))
        file.flush()
        if sync:
            sync_file(file.fileno())
