"""JSON files of any size, a value at a time."""

import io
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from mygraph.core.decoding import SURROGATE
from mygraph.core.errors import InputError, UnsupportedError, install_hint
from mygraph.sources import archives
from mygraph.sources.reading import File

MAX_VALUE = 100 * 2**20
_CHUNK = 2**20
_BETWEEN = re.compile(r"[\s,\ufeff]*")
# Called with the number of a line that is not JSON.
Damaged = Callable[[int], None]


def as_text(stream: IO[bytes], head: bytes) -> IO[str]:
    """`head` is the stream's beginning, where it must be.

    Bytes that are not UTF-8 are refused where they are met, since a transcript that is still being
    written may end in half a letter.
    """
    return io.TextIOWrapper(stream, json.detect_encoding(head), "surrogateescape")


@contextmanager
def unpacked(file: File, stream: IO[bytes]) -> Iterator[IO[str]]:
    """The text of a file that Zstandard has compressed."""
    try:
        import zstandard
    except ImportError:
        raise UnsupportedError(
            f"{file}: A compressed transcript needs {install_hint('chats')}"
        ) from None

    def from_start() -> zstandard.ZstdDecompressionReader:
        stream.seek(0)
        unpacker = zstandard.ZstdDecompressor()
        return unpacker.stream_reader(stream, read_across_frames=True, closefd=False)

    limit = archives.most_unpacked(stream.seek(0, os.SEEK_END))
    try:
        if from_start().seek(limit + 1) > limit:
            raise archives.too_dense(file)
        yield as_text(from_start(), b"")
    except zstandard.ZstdError as error:
        raise InputError(f"{file}: it is damaged ({error}). Copy it again.") from None


def array_items(text: IO[str], origin: object) -> Iterator[Any]:
    """The items of the array that `text` is, or else its one value.

    The streaming parsers give up on half of a surrogate pair, which real exports hold.
    """
    decoder, buffer, number = json.JSONDecoder(strict=False), text.read(_CHUNK), 1
    buffer = buffer.lstrip("\ufeff \t\r\n")
    at = int(is_array := buffer.startswith("["))
    while True:
        between = _BETWEEN.match(buffer, at)
        at = between.end() if between else at
        if buffer[at : at + 1] == "]":
            return
        try:
            value, end = decoder.raw_decode(buffer, at)
        except json.JSONDecodeError as error:
            may_go_on = error.pos > len(buffer) - 12 or error.msg.startswith("Unterminated")
            if (held := len(buffer) - at) > MAX_VALUE:
                raise _too_long(origin, f"item {number}") from None
            if not may_go_on or not (more := text.read(max(_CHUNK, min(held, MAX_VALUE - held)))):
                fault = "is cut off" if may_go_on else f"is not valid JSON ({error.msg})"
                raise InputError(
                    f"{origin}: item {number} {fault}. Download the file again."
                ) from None
            buffer, at = buffer[at:] + more, 0
        except (RecursionError, ValueError):
            raise too_deep(origin) from None
        else:
            _require_unicode(buffer[at:end], origin, f"item {number}")
            yield value
            at, number = end, number + 1
            if not is_array:
                return


def lines(text: IO[str], origin: object, damaged: Damaged) -> Iterator[tuple[int, Any]]:
    """The value on each line, with that line's number."""
    for number, line in enumerate(iter(lambda: text.readline(MAX_VALUE), ""), 1):
        if len(line) == MAX_VALUE:
            raise _too_long(origin, f"line {number}")
        if line := line.strip("\ufeff\x1a \t\r\n"):
            try:
                value = json.loads(line, strict=False)
            except (RecursionError, ValueError):
                damaged(number)
            else:
                _require_unicode(line, origin, f"line {number}")
                yield number, value


def too_deep(origin: object) -> InputError:
    return InputError(
        f"{origin}: this JSON nests too deeply or holds a huge number. Take that part out."
    )


def _require_unicode(text: str, origin: object, what: str) -> None:
    if not text.isascii() and SURROGATE.search(text):
        raise InputError(f"{origin}: {what} is not UTF-8, as JSON must be. Save the file as UTF-8.")


def _too_long(origin: object, what: str) -> InputError:
    return InputError(f"{origin}: {what} is over the limit of 100 MB. Take it out of the file.")
