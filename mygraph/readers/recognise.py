"""Read whatever the user names. A file is known by its content first, and then by its name."""

import hashlib
import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from mygraph.errors import InputError, UnsupportedError, UsageError, install_hint
from mygraph.model.decoding import decoded, encoding_of, read_text
from mygraph.model.places import real_path
from mygraph.model.text import without_private
from mygraph.model.vocabulary import GENERATED
from mygraph.readers import archives, code, converted, reading, streams
from mygraph.readers.chats.files import read_chats
from mygraph.readers.folders import EXPORT_FILE, file_at, walk
from mygraph.readers.outliner import from_org
from mygraph.readers.reading import NOTE_SUFFIXES, File, PassedOver, Reading

Found = Reading | PassedOver | InputError
# The stored text of the file at a path with a hash, if there is one. It spares converting it again.
Recall = Callable[[str, str], str | None]

_JSON_SUFFIXES = (".json", ".jsonl", ".zst")
_SUFFIXES = {
    *NOTE_SUFFIXES,
    *_JSON_SUFFIXES,
    *code.LANGUAGES,
    ".docx",
    ".htm",
    ".html",
    ".pdf",
    ".zip",
}
_NOT_PROSE = (".csv", ".doc", ".ipynb", ".jsonld", ".rtf", ".ttl", ".xml")
_OPENS_JSON = re.compile(r'\[\s*\{\s*"|\{\s*"')
_OPENS_HTML = re.compile(
    r"(?:<\?xml[^>]*>\s*|<!--.*?-->\s*)*+<(?:!doctype html|html)\b", re.I | re.S
)
_NOTION_PAGE = re.compile(r" ([0-9a-f]{32})\.(?:md|html)$")
_ZSTD = b"\x28\xb5\x2f\xfd"
_has = cache(find_spec)


def find_files(paths: Sequence[Path]) -> Iterator[File | InputError]:
    """Each file that is named, and those in each folder that may be read, once."""
    seen: set[str] = set()
    for given in paths:
        path = real_path(given)
        found: list[File | InputError] = [file_at(path, path.name, is_named=True)]
        if os.path.isdir(path):  # noqa: PTH112
            found = [f for f in walk(path) if isinstance(f, InputError) or f.suffix in _SUFFIXES]
        if not found:
            yield InputError(f"{path}: no notes, chats or documents here. Name another folder.")
        for file in found:
            if isinstance(file, InputError):
                yield file
            elif file.path not in seen:
                seen.add(file.path)
                yield file


def read_file(file: File, recall: Recall = lambda *_: None) -> Iterator[Found]:
    """The sources in a file. What went wrong comes as an item, after whatever could be read."""
    try:
        with file.open() as stream:
            yield from _read(file, stream, recall)
    except UnsupportedError as error:
        # A folder holds all sorts, and only what it was named for must be readable.
        is_wanted = file.is_named or EXPORT_FILE.fullmatch(file.name)
        yield (
            error
            if is_wanted
            else PassedOver(str(file), str(error).removeprefix(f"{file}: "), True)
        )
    except InputError as error:
        yield error
    except RecursionError:
        yield streams.too_deep(file)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        yield InputError(f"{file}: the archive is damaged or cut off ({error}). Download it again.")
    except OSError as error:
        yield InputError(f"{file}: {error.strerror or error}. Check the path and its permissions.")


def read_one(path: Path, recall: Recall = lambda *_: None, *, any_text: bool = False) -> Reading:
    """For what takes one note at a time. With `any_text`, a data file is taken as plain text."""
    if os.path.isdir(path := real_path(path)):  # noqa: PTH112
        raise UsageError(f"{path} is a folder. This takes one note at a time.")
    readings = []
    for found in read_file(file_at(path, path.name, is_named=True), recall):
        if any_text and isinstance(found, UnsupportedError):
            text = without_private(read_text(path, reading.MAX_NOTE_BYTES))
            return _reading(file_at(path, path.name), reading.TEXT, text)
        if isinstance(found, InputError):
            raise found
        readings += [found] if isinstance(found, Reading) else []
        if len(readings) > 1:
            raise UsageError(f"{path} holds several sources. This takes one note at a time.")
    return readings[0]


def _read(file: File, stream: IO[bytes], recall: Recall) -> Iterator[Found]:
    head, suffix = stream.read(8192), file.suffix
    opening = head.decode(encoding_of(head) or "utf-8", "replace").lstrip("\ufeff \t\r\n")
    stream.seek(0)
    if head.startswith((b"PK\3\4", b"PK\5\6")) or suffix in (".zip", ".docx"):
        yield from _zip(file, stream, recall)
    elif head.startswith(b"%PDF-") or suffix == ".pdf":
        yield _converted(file, reading.PDF, stream, recall)
    elif head.startswith(_ZSTD):
        yield from _compressed(file, stream)
    elif suffix in _JSON_SUFFIXES or _is_chat(opening):
        is_array = opening.startswith("[") or re.match(r"\{\s*\n", opening)
        yield from read_chats(file, streams.as_text(stream, head), by_line=not is_array)
    elif suffix in (".htm", ".html") or _OPENS_HTML.match(opening):
        yield _converted(file, reading.HTML, stream, recall)
    elif suffix in _NOT_PROSE:
        raise UnsupportedError(
            f"{file}: {suffix} files are unsupported. Save it as Markdown, text, HTML, Word or "
            "PDF; a graph goes to `mykg import`."
        )
    elif file.is_named or not opening.startswith(GENERATED):
        yield _note(
            file, without_private(decoded(_all(file, stream, reading.MAX_NOTE_BYTES), file))
        )


def _is_chat(opening: str) -> bool:
    keys = ("mapping", "chat_messages", "sessionId", "session_meta")
    return bool(_OPENS_JSON.match(opening)) and any(f'"{key}"' in opening for key in keys)


def _note(file: File, text: str) -> Reading:
    kind = reading.MARKDOWN if file.suffix in reading.MARKDOWN_SUFFIXES else reading.TEXT
    if file.suffix in code.LANGUAGES:
        _require(file, "Source code", code.EXTRA, "tree_sitter", code.module_for(file.suffix))
        kind = reading.SOURCE_CODE
    elif file.suffix == ".org":
        kind, text = reading.ORG, from_org(text)
    return _reading(file, kind, text)


def _reading(file: File, kind: str, text: str) -> Reading:
    page = _NOTION_PAGE.search(file.name)
    label = re.sub(r" [0-9a-f]{32}\b", "", file.label) if page else file.label
    text = reading.tidied(text)
    return Reading(file.path, label, kind, text, file.part, page[1] if page else "")


def _converted(file: File, kind: str, stream: IO[bytes], recall: Recall) -> Reading:
    data = _all(file, stream, converted.MAX_BYTES)
    file_hash = hashlib.sha256(data).hexdigest()
    if (text := recall(file.path, file_hash)) is None:
        _require(file, "This format", converted.EXTRA, *converted.NEEDS[kind])
        text, has_private = converted.text_of(file, kind, data)
        file_hash = "" if has_private else file_hash
    if len(text) > reading.MAX_NOTE_BYTES:
        raise InputError(
            f"{file}: its text is over the limit of 10 MB. Split it into smaller files."
        )
    return replace(_reading(file, kind, text), file_hash=file_hash)


def _zip(file: File, stream: IO[bytes], recall: Recall) -> Iterator[Found]:
    if file.suffix == ".zip" and not (file.is_named or file.depth):
        raise UnsupportedError(
            f"{file}: an archive in a folder may be a backup. Name it to read it."
        )
    with archives.opened(zipfile.ZipFile, stream) as archive:
        if "word/document.xml" in archive.namelist():
            archives.require_limits(replace(file, depth=0), archive, 5 * converted.MAX_BYTES)
            stream.seek(0)
            yield _converted(file, reading.WORD, stream, recall)
            return
        is_empty = True
        for member in (m for m in archives.members(file, archive) if m.suffix in _SUFFIXES):
            for found in read_file(member, recall):
                is_empty = is_empty and isinstance(found, PassedOver)
                yield found
    if is_empty:
        raise UnsupportedError(f"{file}: no notes, chats or documents in it. Name another file.")


def _compressed(file: File, stream: IO[bytes]) -> Iterator[Found]:
    _require(file, "A compressed transcript", "chats", "zstandard")
    import zstandard

    def unpacked() -> zstandard.ZstdDecompressionReader:
        stream.seek(0)
        unpacker = zstandard.ZstdDecompressor()
        return unpacker.stream_reader(stream, read_across_frames=True, closefd=False)

    limit = archives.most_unpacked(stream.seek(0, os.SEEK_END))
    try:
        if unpacked().seek(limit + 1) > limit:
            raise archives.too_dense(file)
        yield from read_chats(file, io.TextIOWrapper(unpacked(), "utf-8", "replace"), by_line=True)
    except zstandard.ZstdError as error:
        raise InputError(f"{file}: it is damaged ({error}). Copy it again.") from None


def _all(file: File, stream: IO[bytes], limit: int) -> bytes:
    data = stream.read(2**16)
    data += stream.read(limit) if len(data) == 2**16 else b""
    if len(data) > limit:
        mend = "Split it into smaller files."
        raise InputError(f"{file}: it is over the limit of {limit // 2**20} MB. {mend}")
    return data


def _require(file: File, what: str, extra: str, *modules: str) -> None:
    if not all(map(_has, modules)):
        raise UnsupportedError(f"{file}: {what} needs {install_hint(extra)}")
