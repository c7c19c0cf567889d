"""From a file's bytes to text or JSON. No encoding is ever guessed."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mygraph.core.errors import InputError, UsageError
from mygraph.core.patterns import regex

SURROGATE = regex("[\ud800-\udfff]")
_CONTROL = regex(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
ESCAPED_SURROGATE = regex(r"\\u[dD][89a-fA-F]")


@dataclass(frozen=True)
class Encoding:
    """The user's word for how those of their notes were saved that are not Unicode."""

    name: str = ""
    is_default: bool = False  # It is a setting, and so gives way to what a note was last read as.

    def __post_init__(self) -> None:
        try:
            "a".encode(self.name or "utf-8")
        except (LookupError, ValueError):
            raise UsageError(
                f"{self.name!r} is not an encoding. Give one such as cp1252, cp1250 or shift_jis."
            ) from None


def read_text(path: Path, limit: int | None = None, encoding: str | None = None) -> str:
    """The text of a file, as `decoded` gives it."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: not a regular file. Name a text file.")
        if limit and (size := path.stat().st_size) > limit:
            raise InputError(
                f"{path}: {size / 2**20:.1f} MB is over the limit of {limit // 2**20} MB. "
                "Split it into smaller files."
            )
        return decoded(path.read_bytes(), path, encoding)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path and its permissions.") from None


def decoded(data: bytes, origin: object, encoding: str | None = None) -> str:
    """UTF-8, or what a byte order mark says. Lines end in a bare newline.

    `encoding` is the user's word for a file that is neither, so one folder may hold both kinds.
    It is empty if they have given none, and None for a file that takes none, such as JSON.
    """
    codec: str = json.detect_encoding(data)
    if encoding and codec == "utf-8" and not is_unicode(data):
        codec = encoding
    try:
        text = data.decode(codec)
    except UnicodeError as error:
        raise _not_decodable(origin, data, getattr(error, "start", 0), encoding) from None
    if _is_binary(text):
        raise _binary(origin)
    text = text.lstrip("\ufeff").removesuffix("\x1a").replace("\0", "\ufffd")
    return encodable(text).replace("\r\n", "\n").replace("\r", "\n")


def is_unicode(data: bytes) -> bool:
    """Whether it needs no `encoding`."""
    try:
        data.decode(json.detect_encoding(data))
    except UnicodeError:
        return False
    return True


def _is_binary(text: str) -> bool:
    sample = text[:8192]
    return len(_CONTROL.findall(sample)) > 1 + len(sample) // 50 or text.startswith("%PDF-")


def _binary(origin: object) -> InputError:
    return InputError(f"{origin}: this is a binary file, not text. Save it as UTF-8.")


def _not_decodable(origin: object, data: bytes, at: int, encoding: str | None) -> InputError:
    if _is_binary(data[:8192].decode("latin-1")):
        return _binary(origin)
    line = data.count(b"\n", 0, at) + 1
    cause = f"neither UTF-8 nor {encoding}" if encoding else "not UTF-8"
    mend = "Save the file as UTF-8"
    if encoding is not None:
        mend += ", or name its encoding, as in --encoding cp1252"
    return InputError(f"{origin}: line {line} is {cause}. {mend}.")


def parse_json(text: str, origin: object) -> Any:
    """Raises InputError, naming `origin`. NaN becomes None, and lone surrogates are replaced."""
    try:
        data = json.loads(text, parse_constant=lambda _: None)
        if ESCAPED_SURROGATE.search(text):
            data = without_surrogates(data)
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


def without_surrogates(value: Any) -> Any:
    """JSON, with all of its strings `encodable`."""
    return json.loads(encodable(json.dumps(value, ensure_ascii=False)))


def plain_text(text: str) -> str:
    """Text from JSON or a library, as it would be had it been read from a file."""
    return encodable(text).replace("\0", "\ufffd").replace("\r\n", "\n").replace("\r", "\n")


def encodable(text: str) -> str:
    """Replace lone surrogates, which JSON escapes and file names can hold but UTF-8 cannot."""
    return text if text.isascii() else SURROGATE.sub("\ufffd", text)
