"""TOML, edited a statement at a time, with the same methods as Jsonc.

tomlkit would give the comments above the next table to ours, and can put our table above keys that
then become part of it.
"""

import json
import re
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from mygraph.assistants.setup.jsonc import Keys


class InlineTableError(Exception):
    """What is to be edited is inside `{ ... }`, where no statement can be added or taken away."""


@dataclass(frozen=True)
class _TomlStatement:
    text: str
    keys: Keys = ()  # the whole name of its table or value; none for a comment or a blank line
    name: str = ""  # of a value, as written


class Toml:
    """Raises ValueError for a text that is not valid. Values are strings and lists of them."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.data()

    def data(self) -> Any:
        return tomllib.loads(self.text)

    def put(self, keys: Keys, value: object) -> None:
        statements = self._statements(keys)
        texts = [statement.text for statement in statements]
        places = {statement.keys: place for place, statement in enumerate(statements)}
        if isinstance(value, dict):
            # At the end, a new table can take nothing from another.
            gap = "\n\n" if self.text else ""
            texts = [self.text.removesuffix("\n"), gap, _table(keys, value)]
        elif keys in places:
            texts[places[keys]] = _assignment(statements[places[keys]].name, value)
        elif keys[:-1] in places:
            header = texts[places[keys[:-1]]].removesuffix("\n")
            texts[places[keys[:-1]]] = f"{header}\n{_assignment(keys[-1], value)}"
        else:
            raise InlineTableError
        self.text = "".join(texts)

    def drop(self, keys: Keys) -> None:
        """The comments around it stay."""
        kept: list[str] = []
        for statement in self._statements(keys):
            if statement.keys[: len(keys)] != keys:
                kept.append(statement.text)
            elif not statement.name and kept[-1:] == ["\n"]:
                kept.pop()
        text = "".join(kept)
        self.text = text if self.text.startswith("\n") else text.lstrip("\n")

    def is_blank(self, keys: Keys) -> bool:
        """A table that only held ours has no line of its own, and goes without being dropped."""
        return False

    def _statements(self, edited: Keys) -> list[_TomlStatement]:
        statements, text = [], ""
        table: Keys = ()
        for line in re.findall(r".*\n|.+", self.text):
            try:
                data = tomllib.loads(text := text + line)
            except tomllib.TOMLDecodeError:
                continue  # A list or a string goes on in the next line.
            if not data:
                statements.append(_TomlStatement(text))
            elif text.lstrip().startswith("["):
                statements.append(_TomlStatement(text, table := _keys(data)))
            else:
                name, keys = _name(text)
                statements.append(_TomlStatement(text, keys := table + keys, name))
                if keys != edited and edited[: len(keys)] == keys:
                    raise InlineTableError
            text = ""
        return statements


def _name(assignment: str) -> tuple[str, Keys]:
    """A quoted name may itself hold an equals sign."""
    for equals in re.finditer("=", assignment):
        name = assignment[: equals.start()].rstrip()
        with suppress(tomllib.TOMLDecodeError):
            return name, _keys(tomllib.loads(f"{name} = 0"))
    raise AssertionError


def _keys(data: object) -> Keys:
    if not isinstance(data, dict) or not data:
        return ()
    ((key, inner),) = data.items()
    return (key, *_keys(inner))


def _table(keys: Keys, table: dict[str, Any]) -> str:
    if all(isinstance(inner, dict) for inner in table.values()):
        return "".join(_table((*keys, key), inner) for key, inner in table.items())
    lines = (_assignment(key, value) for key, value in table.items())
    return f"[{'.'.join(map(str, keys))}]\n{''.join(lines)}"


def _assignment(name: object, value: object) -> str:
    # TOML has JSON's escapes, less the surrogate pairs that ensure_ascii would write.
    return f"{name} = {json.dumps(value, ensure_ascii=False)}\n"
