"""Read whatever the user names. A file is known by its content first, and then by its name."""

import hashlib
import json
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

from mygraph.core.commands import command_line
from mygraph.core.decoding import decoded, is_unicode
from mygraph.core.errors import InputError, UnsupportedError, UsageError, install_hint
from mygraph.core.places import real_path
from mygraph.core.redaction import REDACTED, PrivatePart, fit_to_keep, private_parts
from mygraph.core.vocabulary import GENERATED
from mygraph.sources import archives, code, converted, reading, streams
from mygraph.sources.bookkeeping import from_org
from mygraph.sources.chats.files import read_chats
from mygraph.sources.folders import EXPORT_FILE, file_at, walk
from mygraph.sources.reading import NOTE_SUFFIXES, Excluded, File, PassedOver, Reading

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


def find_files(paths: Sequence[Path]) -> Iterator[File | Excluded | InputError]:
    """Each file that is named, and those in each folder that may be read, once."""
    roots = [real_path(given) for given in paths]
    found: list[File | Excluded | InputError] = []
    for root in roots:
        if not os.path.isdir(root):  # noqa: PTH112
            found.append(file_at(root, root.name, is_named=True))
        elif inside := [*filter(_may_matter, walk(root))]:
            found += inside
        else:
            found.append(
                InputError(f"{root}: no notes, chats or documents here. Name another folder.")
            )
    files = {file.path: file for file in reversed(found) if isinstance(file, File)}
    folders = {str(folder) for path in files for folder in Path(path).parents}
    for each in found:
        if isinstance(each, Excluded):
            # What a link leads to may be read under its own name.
            is_inside = any(map(Path(each.path).is_relative_to, roots))
            if each.path not in files and not (each.is_link and is_inside and each.path in folders):
                yield each
        elif isinstance(each, InputError) or files[each.path] is each:
            yield each


def _may_matter(found: File | Excluded | InputError) -> bool:
    if isinstance(found, Excluded):
        return Path(found.label).suffix.lower() in _SUFFIXES or os.path.isdir(found.path)  # noqa: PTH112
    return isinstance(found, InputError) or found.suffix in _SUFFIXES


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
    except UnicodeError:
        yield InputError(f"{file}: it is cut off or damaged. Copy it again.")
    except RecursionError:
        yield streams.too_deep(file)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        yield InputError(f"{file}: the archive is damaged or cut off ({error}). Download it again.")
    except OSError as error:
        yield InputError(f"{file}: {error.strerror or error}. Check the path and its permissions.")


def read_one(
    path: Path, recall: Recall = lambda *_: None, *, any_text: bool = False, encoding: str = ""
) -> Reading:
    """For what takes one note at a time. With `any_text`, a data file is taken as plain text."""
    if os.path.isdir(path := real_path(path)):  # noqa: PTH112
        raise UsageError(f"{path} is a folder. This takes one note at a time.")
    readings, file = [], file_at(path, path.name, is_named=True, encoding=encoding)
    for found in read_file(file, recall):
        if any_text and isinstance(found, UnsupportedError):
            with file.open() as stream:
                return _text_file(file, reading.TEXT, stream)
        if isinstance(found, InputError):
            raise found
        readings += [found] if isinstance(found, Reading) else []
        if len(readings) > 1:
            raise UsageError(f"{path} holds several sources. This takes one note at a time.")
    return readings[0]


def _read(file: File, stream: IO[bytes], recall: Recall) -> Iterator[Found]:
    head, suffix = stream.read(8192), file.suffix
    opening = head.decode(json.detect_encoding(head), "replace").lstrip("\ufeff \t\r\n")
    stream.seek(0)
    if head.startswith((b"PK\3\4", b"PK\5\6")) or suffix in (".zip", ".docx"):
        yield from _zip(file, stream, recall)
    elif head.startswith(b"%PDF-") or suffix == ".pdf":
        yield _converted(file, reading.PDF, stream, recall)
    elif head.startswith(_ZSTD):
        with streams.unpacked(file, stream) as text:
            yield from read_chats(file, text, by_line=True)
    elif suffix in _JSON_SUFFIXES or _is_chat(opening):
        is_array = opening.startswith("[") or re.match(r"\{\s*\n", opening)
        yield from read_chats(file, streams.as_text(stream, head), by_line=not is_array)
    elif suffix in (".htm", ".html") or _OPENS_HTML.match(opening):
        yield _converted(file, reading.HTML, stream, recall)
    elif suffix in _NOT_PROSE:
        raise UnsupportedError(
            f"{file}: {suffix} files are unsupported. Save it as Markdown, text, HTML, Word or "
            f"PDF; a graph goes to `{command_line('import')}`."
        )
    elif file.is_named or not opening.startswith(GENERATED):
        yield _text_file(file, _kind_of_note(file), stream)


def _is_chat(opening: str) -> bool:
    keys = ("mapping", "chat_messages", "sessionId", "session_meta")
    return bool(_OPENS_JSON.match(opening)) and any(f'"{key}"' in opening for key in keys)


def _kind_of_note(file: File) -> str:
    if file.suffix in code.LANGUAGES:
        _require(file, "Source code", code.EXTRA, "tree_sitter", code.module_for(file.suffix))
        return reading.SOURCE_CODE
    if file.suffix == ".org":
        return reading.ORG
    return reading.MARKDOWN if file.suffix in reading.MARKDOWN_SUFFIXES else reading.TEXT


def _text_file(file: File, kind: str, stream: IO[bytes]) -> Reading:
    data = _all(file, stream, reading.MAX_NOTE_BYTES)
    whole = reading.tidied(decoded(data, file, file.encoding))
    text = fit_to_keep(whole)
    return _reading(file, kind, from_org(text) if kind == reading.ORG else text, whole, data)


def _converted(file: File, kind: str, stream: IO[bytes], recall: Recall) -> Reading:
    data = _all(file, stream, converted.MAX_BYTES)
    file_hash, whole = hashlib.sha256(data).hexdigest(), ""
    if (text := recall(file.path, file_hash)) is None:
        _require(file, "This format", converted.EXTRA, *converted.NEEDS[kind])
        text, whole = converted.text_of(file, kind, data)
    if len(text) > reading.MAX_NOTE_BYTES:
        raise InputError(
            f"{file}: its text is over the limit of 10 MB. Split it into smaller files."
        )
    kept = fit_to_keep(reading.tidied(text))
    note = _reading(file, kind, kept, whole, data if kind == reading.HTML else b"")
    # With the hash of the whole file, a guess at what was left out could be tried.
    is_whole = not (note.private or note.unclosed) and REDACTED not in kept
    return replace(note, file_hash=file_hash if is_whole else "")


def _reading(file: File, kind: str, text: str, whole: str, data: bytes) -> Reading:
    """`text` is what may be kept of `whole`, which was decoded from `data`."""
    page = _NOTION_PAGE.search(file.name)
    parts = private_parts(whole)
    unclosed = next((part for part in parts if not part.is_closed), None)
    return Reading(
        path=file.path,
        label=re.sub(r" [0-9a-f]{32}\b", "", file.label) if page else file.label,
        kind=kind,
        text=text,
        part=file.part,
        origin=page[1] if page else "",
        encoding=file.encoding if file.encoding and not is_unicode(data) else "",
        private=tuple(whole[part.start : part.end] for part in parts if part.is_closed),
        unclosed=_what_is_hidden(kind, whole, unclosed) if unclosed else "",
    )


def _what_is_hidden(kind: str, whole: str, part: PrivatePart) -> str:
    if kind in converted.NEEDS:
        return "the rest of the document"
    first, last = (whole.count("\n", 0, at) + 1 for at in (part.start, part.end - 1))
    return f"the rest of line {first}" if first == last else f"lines {first} to {last}"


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
