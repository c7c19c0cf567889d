"""A copy of each version of each source, named by the hash of its text."""

import json
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from mygraph.core.change import EDGE, FORMAT, Op
from mygraph.core.records import Edge, Json
from mygraph.core.source import Passage, SourceText
from mygraph.core.vocabulary import VERIFIED
from mygraph.store.disk import (
    encode,
    remove,
    replace_file,
    sync_folder,
    with_checksum,
    without_checksum,
)
from mygraph.store.journal import refuse_newer


def source_json(source: SourceText) -> Json:
    """A source's text and passages, as a copy or a sync batch stores them."""
    passages = [
        {k: v for k, v in vars(passage).items() if v or k not in ("time", "page", "day")}
        for passage in source.passages
    ]
    return {"text": source.text, "passages": passages}


def source_from(data: Json) -> SourceText:
    """The inverse of `source_json`."""
    passages = (
        Passage(
            p["start"],
            p["end"],
            tuple(p["headings"]),
            p.get("speaker", ""),
            p.get("time", ""),
            p.get("page", 0),
            p.get("day", ""),
        )
        for p in data["passages"]
    )
    return SourceText(data["text"], tuple(passages))


def _is_slice(source: SourceText, start: int, end: int, excerpt: str) -> bool:
    return 0 <= start < end and source.text[start:end] == excerpt != ""


class Copies:
    """The folder of copies. Every verified quote is a slice of one."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._read = lru_cache(maxsize=32)(self._read_file)

    def save(self, sources: Iterable[SourceText]) -> None:
        """Durably store those that are missing or damaged."""
        self._folder.mkdir(exist_ok=True)
        for source in sources:
            if self.load(source.hash) != source:
                content = encode({"format": FORMAT, **source_json(source)})
                replace_file(self._folder / source.hash, [with_checksum(content)], self._folder)
                self._read.cache_clear()
        sync_folder(self._folder)

    def erase_all_but(self, kept: Container[str]) -> None:
        for path in self._folder.glob("*"):
            if path.name not in kept:
                remove(path)
        self._read.cache_clear()

    def hashes(self) -> set[str]:
        return {path.name for path in self._folder.glob("*") if not path.suffix}

    def has(self, text_hash: str) -> bool:
        return bool(text_hash) and (self._folder / text_hash).is_file()

    def saved_at(self, text_hash: str) -> float:
        return (self._folder / text_hash).stat().st_mtime

    def load(self, text_hash: str) -> SourceText | None:
        """None if the copy is missing or damaged."""
        try:
            # The hash may come from an adopted file, and becomes part of a path.
            return self._read(text_hash) if re.fullmatch(r"[0-9a-f]{64}", text_hash) else None
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return None

    def of(self, edge: Edge) -> SourceText | None:
        """The version that an edge quotes."""
        return self.load(edge.proof.hash) if edge.proof else None

    def bears_out(self, edge: Edge) -> bool:
        """Whether the edge's excerpt is exactly the slice that its proof names."""
        proof, source = edge.proof, self.of(edge)
        return bool(proof and source and _is_slice(source, proof.start, proof.end, edge.excerpt))

    def unfounded(self, ops: Iterable[Op]) -> Iterator[Op]:
        """Those that set an edge which calls itself verified, and is not borne out."""
        quoting = defaultdict(list)
        for op in ops:
            if op.kind == EDGE and op.fields.get("evidence") == VERIFIED:
                quoting[op.fields.get("proof", {}).get("hash", "")].append(op)
        for text_hash, of_text in quoting.items():
            source = self.load(text_hash)
            for op in of_text:
                proof, excerpt = op.fields.get("proof", {}), op.fields["excerpt"]
                if not (source and _is_slice(source, proof["start"], proof["end"], excerpt)):
                    yield op

    def _read_file(self, text_hash: str) -> SourceText:
        data = json.loads(without_checksum((self._folder / text_hash).read_bytes()))
        refuse_newer(data["format"], self._folder / text_hash)
        source = source_from(data)
        if source.hash != text_hash:
            raise ValueError(text_hash)
        return source
