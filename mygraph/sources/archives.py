"""Zip files, read where they lie. Nothing is unpacked, so a member's name can do no harm."""

import posixpath
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import PurePosixPath
from typing import TypeVar

from mygraph.core.errors import InputError
from mygraph.sources.folders import content_files, is_content_folder
from mygraph.sources.reading import File

A = TypeVar("A")
T = TypeVar("T")
MAX_MEMBERS, MAX_BYTES, MAX_DEPTH, MAX_RATIO = 500_000, 50 * 2**30, 2, 200
_MEND = "Unpack it yourself, and name what comes out."
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1
# zipfile unpacks a piece of bzip2 or LZMA whole, however large it turns out.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def opened(opener: Callable[[A], T], what: A) -> T:
    """zipfile lets a damaged name or offset out as the error that it led to."""
    try:
        return opener(what)
    except (ValueError, OverflowError) as error:
        raise zipfile.BadZipFile(error) from error


def most_unpacked(packed: int) -> int:
    return max(50 * 2**20, packed * MAX_RATIO)


def too_dense(file: File) -> InputError:
    return InputError(f"{file}: it unpacks to over {MAX_RATIO} times its size. {_MEND}")


def require_limits(file: File, archive: zipfile.ZipFile, max_bytes: int = MAX_BYTES) -> None:
    """The sizes are the archive's own word, but no member is read past its size."""
    members = archive.infolist()
    size = sum(member.file_size for member in members)
    most = f"{max_bytes // 2**30} GB" if max_bytes >= 2**30 else f"{max_bytes // 2**20} MB"
    limits = {
        f"it holds over {MAX_MEMBERS:,} files": len(members) > MAX_MEMBERS,
        f"it unpacks to over {most}": size > max_bytes,
        f"archives are nested over {MAX_DEPTH} deep": file.depth >= MAX_DEPTH,
        "it has a password": any(member.flag_bits & _ENCRYPTED for member in members),
        "its compression is not Deflate": any(m.compress_type not in _METHODS for m in members),
    }
    for cause in (cause for cause, applies in limits.items() if applies):
        raise InputError(f"{file}: {cause}. {_MEND}")
    # Not the sum of the packed sizes, since members can be made to share their bytes.
    if size > most_unpacked(archive.start_dir):
        raise too_dense(file)


def members(file: File, archive: zipfile.ZipFile) -> Iterator[File]:
    require_limits(file, archive)
    folders: dict[PurePosixPath, dict[str, zipfile.ZipInfo]] = defaultdict(dict)
    for member in archive.infolist():
        path = PurePosixPath(_name(member))
        steps = pairwise(["", *(part for part in path.parent.parts if part != "..")])
        is_file = path.name and not member.is_dir()
        if is_file and all(is_content_folder(name, above) for above, name in steps):
            folders[path.parent][path.name] = member
    kept = [
        (str(folder / name), found[name])
        for folder, found in folders.items()
        for name in content_files(found, folder.name)
    ]

    def inner(label: str, member: zipfile.ZipInfo) -> File:
        return File(
            path=file.path,
            label=label,
            open=partial(opened, archive.open, member),
            part=f"{file.part}/{label}" if file.part else label,
            depth=file.depth + 1,
            encoding=file.encoding,
            nearby=partial(nearby, label),
        )

    def nearby(label: str, way: str) -> File | None:
        path = PurePosixPath(posixpath.normpath(f"{label}/../{way}"))
        member = folders.get(path.parent, {}).get(path.name)
        return inner(str(path), member) if member else None

    # In the archive's order: going back in one that is itself packed means unpacking it again.
    for label, member in sorted(kept, key=lambda entry: entry[1].header_offset):
        yield inner(label, member)


def _name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so.
            name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name.replace("\\", "/"))
