"""An assistant's config file, and our edits to it."""

import codecs
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mygraph.assistants.setup.changes import FileChange, Launch, read_if_there
from mygraph.assistants.setup.jsonc import Jsonc, Keys
from mygraph.assistants.setup.toml import InlineTableError, Toml
from mygraph.core.errors import InputError

_MARK = "\ufeff"
_KINDS: dict[type, str] = {dict: "an object", list: "a list"}


class Config:
    """The diff is made from the edits and not from the text, whose lines may hold secrets."""

    def __init__(self, path: Path) -> None:
        self.path, self.warnings, self.launches = path, list[str](), list[Launch]()
        self._before, self._diff = read_if_there(path), list[str]()
        self._encoding = _exact_encoding(self._before or b"")
        with self._parsing():
            # Bytes that are not UTF-8 pass through as they are.
            text = (self._before or b"").decode(self._encoding, "surrogateescape")
            self._mark = _MARK * text.startswith(_MARK)
            self._newline = _newline(text)
            text = text.removeprefix(_MARK).replace(self._newline, "\n")
            self._document = Toml(text) if path.suffix == ".toml" else Jsonc(text)
        self.get((), dict)

    def get(self, keys: Keys, kind: type | None = None) -> Any:
        """None if it is missing. Refuses what is there but is not of that kind."""
        if keys:
            parent = self.get(keys[:-1], dict if isinstance(keys[-1], str) else list)
            is_there = parent and (isinstance(parent, list) or keys[-1] in parent)
            if not is_there:
                return None
            value = parent[keys[-1]]
        else:
            value = self._document.data()
        if kind and not isinstance(value, kind):
            raise InputError(
                f"{self.path}: {_dotted(keys) or 'the whole file'} should be {_KINDS[kind]}. "
                "Mend it there; nothing was changed."
            )
        return value

    def put(self, keys: Keys, value: object) -> None:
        if (old := self.get(keys)) != value:
            if old is not None:
                self._diff.append(_line("-", keys, old))
            self._diff.append(_line("+", keys, value))
            self._put(keys, value)

    def append(self, keys: Keys, value: object) -> None:
        self._diff.append(_line("+", keys, value))
        if (items := self.get(keys, list)) is None:
            self._put(keys, [value])
        else:
            self._put((*keys, len(items)), value)

    def drop(self, keys: Keys, shown: object) -> None:
        """Whatever it leaves empty goes with it."""
        self._diff.append(_line("-", keys, shown))
        with self._parsing():
            self._document.drop(keys)
            while (keys := keys[:-1]) and self._document.is_blank(keys):
                self._document.drop(keys)

    def change(self) -> FileChange:
        after = self._edited() if self._diff else self._before
        return FileChange(
            path=self.path,
            before=self._before,
            after=after,
            diff=self._diff,
            warnings=self.warnings,
            launches=self.launches,
        )

    def _edited(self) -> bytes:
        with self._parsing():
            self._document.data()
        if self._encoding != "utf-8":
            self.warnings.append(
                f"{self.path} is in {self._encoding.upper()}, and stays so. "
                "If the assistant cannot read it, save it as UTF-8."
            )
        text = self._mark + self._document.text.replace("\n", self._newline)
        return text.encode(self._encoding, "surrogateescape")

    def _put(self, keys: Keys, value: object) -> None:
        while self.get(keys[:-1]) is None:
            keys, value = keys[:-1], {keys[-1]: value}
        with self._parsing():
            self._document.put(keys, value)

    @contextmanager
    def _parsing(self) -> Iterator[None]:
        try:
            yield
        except InlineTableError:
            raise InputError(
                f"{self.path}: its servers are written inline, where mykg cannot edit them. "
                "Give each a [mcp_servers.NAME] table; nothing was changed."
            ) from None
        except (ValueError, RecursionError) as error:
            language = "TOML" if self.path.suffix == ".toml" else "JSON"
            raise InputError(
                f"{self.path}: not valid {language}: {error}. Mend it there; nothing was changed."
            ) from None


def _exact_encoding(data: bytes) -> str:
    """With its byte order, so that the mark is text like any other and is written back."""
    encoding = json.detect_encoding(data).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        return encoding + ("-le" if data.startswith(codecs.BOM_UTF16_LE) else "-be")
    return encoding


def _newline(text: str) -> str:
    """A file that mixes line endings keeps each as it is."""
    if "\r" in text and "\n" not in text:
        return "\r"
    return "\r\n" if 0 < text.count("\r\n") == text.count("\n") else "\n"


def _dotted(keys: Keys) -> str:
    return ".".join(key for key in keys if isinstance(key, str))


def _line(sign: str, keys: Keys, value: object) -> str:
    return f"{sign} {_dotted(keys)}: {json.dumps(value, ensure_ascii=False)}"
