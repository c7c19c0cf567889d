"""From a file's bytes to text or JSON, however the file was saved."""

import codecs
import json
import re
from pathlib import Path
from typing import Any

from mygraph.errors import InputError
from mygraph.model.text import SURROGATE, encodable

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def _stray_bytes(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# An error handler for a stream: what is not UTF-8 is taken as cp1252, as in a note.
STRAY_BYTES = "mykg-cp1252"
codecs.register_error(STRAY_BYTES, _stray_bytes)


def read_text(path: Path, limit: int | None = None) -> str:
    """Read a file however it was saved. Lines end in a bare newline."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: not a regular file. Name a text file.")
        if limit and (size := path.stat().st_size) > limit:
            raise InputError(
                f"{path}: {size / 2**20:.1f} MB is over the limit of {limit // 2**20} MB. "
                "Split it into smaller files."
            )
        return decoded(path.read_bytes(), path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path and its permissions.") from None


def decoded(data: bytes, origin: object) -> str:
    if (text := _decode(data)) is None:
        raise InputError(
            f"{origin}: this is a binary file, or text in an unknown encoding. Save it as UTF-8."
        )
    return text.lstrip("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(data: bytes) -> str | None:
    """UTF-16 or UTF-32, if it is either."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    if not encoding and b"\0" in data:
        # UTF-16 without a mark: spaces and newlines put their zero byte on one side.
        even, odd = data[0::2].count(0), data[1::2].count(0)
        encoding = "utf-16-le" if odd > 4 * even else "utf-16-be" if even > 4 * odd else None
        if not encoding or data.count(" ".encode(encoding)) * 2 <= data.count(b" "):
            encoding = None
    return encoding


def _decode(data: bytes) -> str | None:
    encoding = encoding_of(data)
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        if encoding:
            return None
        # Byte by byte, since a UTF-8 note may hold one line pasted from a cp1252 program.
        text, strange = SURROGATE.subn(_as_cp1252, data.decode("utf-8", "surrogateescape"))
        # Western languages are mostly ASCII. This is Shift JIS, cp1251 or the like.
        if strange > 8 and strange * 3 > len(text):
            return None
    sample = text[:8192]
    if len(_CONTROL.findall(sample)) > 1 + len(sample) // 50 or text.startswith("%PDF-"):
        return None
    return text.replace("\0", "\ufffd")


def _as_cp1252(escaped: re.Match[str]) -> str:
    return bytes([ord(escaped[0]) - 0xDC00]).decode("cp1252", "replace")


def parse_json(text: str, origin: object) -> Any:
    try:
        data = json.loads(text, parse_constant=lambda _: None)
        if _ESCAPED_SURROGATE.search(text):
            data = json.loads(encodable(json.dumps(data, ensure_ascii=False)))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{origin}: not valid JSON at line {error.lineno}, column {error.colno}: "
            f"{error.msg}. Mend it there and try again."
        ) from None
    except (RecursionError, ValueError):
        raise InputError(
            f"{origin}: this JSON nests too deeply or holds a huge number. Take that part out."
        ) from None
    return data
