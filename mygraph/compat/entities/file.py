"""Entities in the JSONL file of another memory server, which goes on using it."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from mygraph.changes.agents.agent import Written
from mygraph.compat.entities.terms import Editor, Entity, EntityGraph, EntityRelation
from mygraph.compat.formats.memory_server import is_valid_line
from mygraph.core.decoding import encodable, read_text
from mygraph.core.errors import InputError, UsageError
from mygraph.core.records import Json, now
from mygraph.core.vocabulary import DIRECT
from mygraph.store.disk import Lock, replace_file, sync_folder

T = TypeVar("T")
_MAX_BYTES = 500 * 2**20
_TRIES = 5


@dataclass
class _Line:
    text: str  # written back as it is, unless `data` is changed
    data: Json  # empty unless it is an entity or a relation

    def set(self, **fields: Any) -> None:
        self.data |= fields
        self.text = json.dumps(self.data, ensure_ascii=False, separators=(",", ":"))


class EntityFile:
    """Reads and edits another memory server's JSONL file in place."""

    def __init__(self, path: Path, writes: str) -> None:
        self.path, self._writes = Path(os.path.realpath(path)), writes

    @property
    def version(self) -> int:
        """Its time in whole milliseconds, as graph-view has it."""
        return self._stat()[0] // 10**6

    def contents(self) -> EntityGraph:
        version, lines = self.version, self._lines()
        entities = {line.data["name"]: line for line in reversed(_of("entity", lines))}
        relations = dict.fromkeys(_relation(line) for line in _of("relation", lines))
        return EntityGraph([*map(_entity, reversed(entities.values()))], [*relations], version)

    def write(self, reason: str, plan: Callable[[Editor], T]) -> Written[T]:
        if self._writes != DIRECT:
            raise UsageError(
                f"{self.path} has no inbox, and the owner has set agent_writes to {self._writes}. "
                "Nothing was stored."
            )
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with Lock(self.path.with_name(f".{self.path.name}.lock")).held():
                return self._write(plan)
        except OSError as error:
            raise InputError(
                f"{self.path}: cannot write ({error.strerror}). It is unchanged. "
                "Free some space or check the permissions."
            ) from error

    def _write(self, plan: Callable[[Editor], T]) -> Written[T]:
        # Its own server takes no lock, so the file is looked at again at the last moment.
        for _ in range(_TRIES):
            before, lines = self._stat(), self._lines()
            was = [line.text for line in lines]
            result = plan(editor := _FileEditor(lines, before[0] // 10**6))
            texts = [line.text for line in editor.lines]
            if texts == was:
                return Written(result, editor.version)
            content = encodable("".join(f"{text}\n" for text in texts)).encode()
            if self._stat() == before:
                replace_file(self.path, [content], self.path.parent)
                sync_folder(self.path.parent)
                if self.version <= editor.version:  # Two writes in one tick must differ.
                    os.utime(self.path, ns=((editor.version + 1) * 10**6,) * 2)
                return Written(result, self.version)
        raise InputError(f"{self.path}: another program keeps changing it. Try again.")

    def _stat(self) -> tuple[int, ...]:
        try:
            stat = self.path.stat()
        except OSError:
            return 0, 0, 0
        return stat.st_mtime_ns, stat.st_size, stat.st_ino

    def _lines(self) -> list[_Line]:
        text = read_text(self.path, _MAX_BYTES) if os.path.lexists(self.path) else ""
        lines = [_Line(line, _parsed(line)) for line in text.split("\n") if line.strip()]
        if lines and not any(line.data or line.text.startswith('{"') for line in lines):
            raise InputError(f"{self.path}: this is not a memory server's file. Check the path.")
        return lines


class _FileEditor:
    def __init__(self, lines: list[_Line], version: int) -> None:
        self.lines, self.version = lines, version

    def entity(self, name: str) -> Entity | None:
        return next(map(_entity, self._named(name)), None)

    def is_taken(self, name: str) -> bool:
        return bool(self._named(name))

    def relations_of(self, name: str) -> list[EntityRelation]:
        relations = map(_relation, _of("relation", self.lines))
        return [each for each in relations if name in (each.src, each.dst)]

    def has_link(self, relation: EntityRelation) -> bool:
        return relation in self.relations_of(relation.src)

    def create(self, entity: Entity) -> bool:
        self.lines.append(line := _Line("", {"type": "entity"}))
        line.set(**entity.to_json(), createdAt=now(), updatedAt=now())
        return True

    def update(self, old: Entity, new: Entity) -> bool:
        if new != old:
            self._named(old.name)[0].set(**new.to_json(), updatedAt=now())
        for line in _of("relation", self.lines) if new.name != old.name else ():
            for end in (end for end in ("from", "to") if line.data[end] == old.name):
                line.set(**{end: new.name})
        return True

    def delete(self, name: str) -> bool:
        def is_its(data: Json) -> bool:
            names = ("name",) if data.get("type") == "entity" else ("from", "to")
            return name in map(data.get, names)

        self.lines = [line for line in self.lines if not is_its(line.data)]
        return True

    def link(self, relation: EntityRelation) -> bool:
        self.lines.append(line := _Line("", {"type": "relation"}))
        line.set(**relation.to_json())
        return True

    def unlink(self, relation: EntityRelation) -> bool:
        gone = [line for line in _of("relation", self.lines) if _relation(line) == relation]
        self.lines = [line for line in self.lines if line not in gone]
        return True

    def _named(self, name: str) -> list[_Line]:
        return [line for line in _of("entity", self.lines) if line.data["name"] == name]


def _parsed(text: str) -> Json:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return data if is_valid_line(data) else {}


def _of(kind: str, lines: list[_Line]) -> list[_Line]:
    return [line for line in lines if line.data.get("type") == kind]


def _entity(line: _Line) -> Entity:
    data = line.data
    name, word, *said = map(
        encodable, (data["name"], data["entityType"], *data.get("observations", ()))
    )
    created, updated = (str(data.get(at, "")) for at in ("createdAt", "updatedAt"))
    return Entity(name, word, tuple(said), created, updated)


def _relation(line: _Line) -> EntityRelation:
    src, word, dst = (encodable(line.data[key]) for key in ("from", "relationType", "to"))
    return EntityRelation(src, word, dst)
