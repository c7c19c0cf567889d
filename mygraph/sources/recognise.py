"""Read whatever the user names. A file is known by its content first, and then by its name."""

import hashlib
import io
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
from typing import IO, TypeVar

from mygraph.core.commands import command_line
from mygraph.core.decoding import decoded, is_unicode
from mygraph.core.errors import InputError, UnsupportedError, UsageError, install_hint
from mygraph.core.places import real_path
from mygraph.core.redaction import REDACTED, PrivatePart, fit_to_keep, private_parts
from mygraph.core.vocabulary import GENERATED
from mygraph.core.words import wordlist
from mygraph.sources import archives, code, converted, reading, streams
from mygraph.sources.bookkeeping import from_org
from mygraph.sources.chats.files import read_chats
from mygraph.sources.folders import EXPORT_FILE, file_at, walk
from mygraph.sources.reading import NOTE_SUFFIXES, Excluded, File, PassedOver, Reading
from mygraph.sources.talk import mail, meetings, slack

Found = Reading | PassedOver | InputError
F = TypeVar("F", bound=Found)
# The stored text of the file at a path with a hash, if there is one. It spares converting it again.
Recall = Callable[[str, str], str | None]

NOTHING_HERE = "no notes, chats or documents here that can be read. Name another folder."
_JSON_SUFFIXES = (".json", ".jsonl", ".zst")
_SUFFIXES = {
    *NOTE_SUFFIXES,
    *_JSON_SUFFIXES,
    *code.LANGUAGES,
    *meetings.CAPTION_SUFFIXES,
    ".docx",
    ".eml",
    ".htm",
    ".html",
    ".mbox",
    ".pdf",
    ".zip",
}
# What nobody expects to be read, and a folder of notes is full of.
_DECORATION = wordlist(
    "avif bmp css eot gif heic ico jpeg jpg lock map otf png svg tif tiff ttf webp woff woff2"
)
_MENDS = {
    **dict.fromkeys((".doc", ".odt", ".pages", ".rtf"), "Save it as .docx"),
    **dict.fromkeys((".emlx", ".msg", ".olm", ".pst"), "Export it as .eml or .mbox"),
    **dict.fromkeys((".m4a", ".mov", ".mp3", ".mp4", ".wav", ".webm"), "Give its transcript"),
    **dict.fromkeys((".jsonld", ".ttl"), "A graph goes to `{}`"),
    **dict.fromkeys((".csv", ".ipynb", ".xml"), ""),
}
_OPENS_JSON = re.compile(r'\[\s*\{\s*"|\{\s*"')
_OPENS_HTML = re.compile(
    r"(?:<\?xml[^>]*>\s*|<!--.*?-->\s*)*+<(?:!doctype html|html)\b", re.I | re.S
)
_NOTION_PAGE = re.compile(r" ([0-9a-f]{32})\.(?:md|html)$")
_ZSTD = b"\x28\xb5\x2f\xfd"
_has = cache(find_spec)


def find_files(paths: Sequence[Path]) -> Iterator[File | Excluded | InputError]:
    """Each file that is named, and those in each folder but its pictures and the like, once."""
    roots = [real_path(given) for given in paths]
    found: list[File | Excluded | InputError] = []
    for root in roots:
        if not os.path.isdir(root):  # noqa: PTH112
            found.append(file_at(root, root.name, is_named=True))
        elif inside := [*filter(_may_matter, walk(root))]:
            found += inside
        else:
            found.append(InputError(f"{root}: {NOTHING_HERE}"))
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
    return isinstance(found, InputError) or found.suffix[1:] not in _DECORATION


def _unsupported(file: File) -> UnsupportedError:
    mend = _MENDS.get(file.suffix) or "Save it as Markdown, text, HTML, Word or PDF"
    mend = mend.format(command_line("import"))
    return UnsupportedError(f"{file}: this format is unsupported. {mend}.")


def read_file(file: File, recall: Recall = lambda *_: None) -> Iterator[Found]:
    """The sources in a file. What went wrong comes as an item, after whatever could be read."""
    try:
        # Apple Mail exports a folder, with the mailbox in it under that name.
        if not (file.is_named or file.suffix in _SUFFIXES or file.name == "mbox"):
            raise _unsupported(file)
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
    reason = "it holds nothing to read"
    readings, file = [], file_at(path, path.name, is_named=True, encoding=encoding)
    for found in read_file(file, recall):
        if any_text and isinstance(found, UnsupportedError):
            with file.open() as stream:
                return _text_file(file, reading.TEXT, stream)
        if isinstance(found, InputError):
            raise found
        if isinstance(found, Reading):
            readings.append(found)
        else:
            reason = f"passed over: {found.reason}"
        if len(readings) > 1:
            raise UsageError(f"{path} holds several sources. This takes one note at a time.")
    if not readings:
        raise InputError(f"{path}: {reason}. Name another file.")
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
    elif slack.is_day(file, opening):
        data = _all(file, stream, converted.MAX_BYTES)
        yield _hashed(slack.read_day(file, streams.as_text(io.BytesIO(data), head)), data)
    elif suffix == ".mbox" or (suffix != ".eml" and mail.is_mailbox(head)):
        yield from mail.read_mail(file, stream, is_box=True)
    elif suffix == ".eml" or (suffix not in reading.MARKDOWN_SUFFIXES and mail.is_message(opening)):
        data = _all(file, stream, converted.MAX_BYTES)
        for found in mail.read_mail(file, io.BytesIO(data), is_box=False):
            yield _hashed(found, data)
    elif suffix in meetings.CAPTION_SUFFIXES or meetings.is_captions(opening):
        yield _text_file(file, reading.MEETING, stream)
    elif suffix in _JSON_SUFFIXES or _is_chat(opening):
        is_array = opening.startswith("[") or re.match(r"\{\s*\n", opening)
        yield from read_chats(file, streams.as_text(stream, head), by_line=not is_array)
    elif suffix in (".htm", ".html") or _OPENS_HTML.match(opening):
        yield _converted(file, reading.HTML, stream, recall)
    elif suffix in _MENDS:
        raise _unsupported(file)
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
    if file.suffix == ".rst":
        return reading.RST
    return reading.MARKDOWN if file.suffix in reading.MARKDOWN_SUFFIXES else reading.TEXT


def _text_file(file: File, kind: str, stream: IO[bytes]) -> Reading:
    data = _all(file, stream, reading.MAX_NOTE_BYTES)
    whole = reading.tidied(decoded(data, file, file.encoding))
    text = fit_to_keep(whole)
    if kind == reading.MEETING:
        text = meetings.from_captions(file, text)
    elif kind == reading.RST:
        from mygraph.sources.rst import from_rst

        text = from_rst(text)
    elif kind == reading.ORG:
        text = from_org(text)
    elif kind == reading.TEXT or (kind == reading.MARKDOWN and meetings.is_signed(text)):
        transcript = meetings.from_text(text)
        kind, text = (reading.MEETING, transcript) if transcript else (kind, text)
    note = _reading(file, kind, text, whole, data)
    return _hashed(note, data) if kind in (reading.MEETING, reading.RST) else note


def _converted(file: File, kind: str, stream: IO[bytes], recall: Recall) -> Reading:
    data = _all(file, stream, converted.MAX_BYTES)
    whole = ""
    if (text := recall(file.path, hashlib.sha256(data).hexdigest())) is None:
        if kind == reading.PDF:
            _require(file, "PDF", "documents", "pypdf")
        text, whole = converted.text_of(file, kind, data)
    if len(text) > reading.MAX_NOTE_BYTES:
        raise InputError(
            f"{file}: its text is over the limit of 10 MB. Split it into smaller files."
        )
    kept = fit_to_keep(reading.tidied(text))
    if kind == reading.WORD:
        transcript = kept if meetings.is_stored(kept) else meetings.from_text(kept)
        kind, kept = (reading.MEETING, transcript) if transcript else (kind, kept)
    return _hashed(_reading(file, kind, kept, whole, data if kind == reading.HTML else b""), data)


def _hashed(note: F, data: bytes) -> F:
    """With the hash of its file, by which it is known to be unchanged without converting it."""
    # From that hash, a guess at what was left out could be tried.
    if not isinstance(note, Reading) or note.private or note.unclosed or REDACTED in note.text:
        return note
    return replace(note, file_hash=hashlib.sha256(data).hexdigest())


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
    if kind in reading.CONVERTED:
        return "the rest of the document"
    first, last = (whole.count("\n", 0, at) + 1 for at in (part.start, part.end - 1))
    return f"the rest of line {first}" if first == last else f"lines {first} to {last}"


def _zip(file: File, stream: IO[bytes], recall: Recall) -> Iterator[Found]:
    if file.suffix == ".zip" and not (file.is_named or file.depth):
        raise UnsupportedError(
            f"{file}: this archive may be a backup. To read it anyway, ingest it by name."
        )
    with archives.opened(zipfile.ZipFile, stream) as archive:
        if "word/document.xml" in archive.namelist():
            archives.require_limits(replace(file, depth=0), archive, 5 * converted.MAX_BYTES)
            stream.seek(0)
            yield _converted(file, reading.WORD, stream, recall)
            return
        is_empty = True
        for member in filter(_may_matter, archives.members(file, archive)):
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
