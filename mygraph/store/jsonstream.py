"""Read a JSON file a value at a time, so that memory does not grow with the file."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from mygraph.core.decoding import ESCAPED_SURROGATE, without_surrogates

_CHUNK = 2**20
_MARK = re.compile(r"[ \t\n\r]*(.?)", re.DOTALL)
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)


class JsonStream:
    """It reads what `read_text` and `parse_json` do. Bad JSON raises a bare ValueError."""

    def __init__(self, file: BinaryIO, offset: int = 0) -> None:
        """`offset` is that of an earlier stream on the same file."""
        codec = json.detect_encoding(file.read(4))
        file.seek(0)
        self._file = io.TextIOWrapper(file, codec)
        self._text, self._at = "", 0
        self._passed = 0  # the characters before `_text`
        while self._passed + len(self._text) < offset and self._read_on():
            self._at = min(len(self._text), offset - self._passed)

    @property
    def offset(self) -> int:
        return self._passed + self._at

    def peek(self) -> str:
        """The next character that is not white space. Empty at the end."""
        while True:
            found = _MARK.match(self._text, self._at)
            assert found
            self._at = found.start(1)
            if found[1] or not self._read_on():
                return found[1]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError:
                if not self._read_on():
                    raise
                continue
            # A number may go on in the next chunk, even after a cut such as `1e+`.
            if end + 2 < len(self._text) or not self._read_on():
                break
        if ESCAPED_SURROGATE.search(self._text, self._at, end):
            value = without_surrogates(value)
        self._at = end
        return value

    def elements(self) -> Iterator[Any]:
        """Those of the array that comes next."""
        return (self.value() for _ in self._within("[", "]"))

    def names(self) -> Iterator[str]:
        """Those of the object that comes next. The caller reads the value of each."""
        for _ in self._within("{", "}"):
            name = self.value()
            if not isinstance(name, str):
                raise ValueError(name)
            self._take(":")
            yield name

    def end(self) -> None:
        if self.peek() == "\x1a":  # DOS's end of file
            self._at += 1
        if self.peek():
            raise ValueError("there is more")

    def _within(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        if self.peek() != closing:
            yield
            while self.peek() == ",":
                self._at += 1
                yield
        self._take(closing)

    def _take(self, mark: str) -> None:
        if self.peek() != mark:
            raise ValueError(mark)
        self._at += 1

    def _read_on(self) -> bool:
        """As much again as is unread, so that a long value is not parsed many times."""
        chunk = self._file.read(max(_CHUNK, len(self._text) - self._at))
        if not (self._passed or self._text):
            chunk = chunk.lstrip("\ufeff")
        if chunk:
            self._passed += self._at
            self._text, self._at = self._text[self._at :] + chunk.replace("\0", "\ufffd"), 0
        return bool(chunk)
