"""Ids are `type:slug` and depend only on what they name, never on what the graph holds."""

import hashlib
import re
import unicodedata
from functools import lru_cache
from pathlib import PurePath

from mygraph.core.vocabulary import CHAT_KINDS

MAX_SLUG = 60
_NOTION_ID = re.compile(r" [0-9a-f]{32}$")
# Symbols that tell two names apart: C, C++ and C#; <5 and >5; $10 and €10; -5 and 5.
_MEANINGFUL = re.compile(r"[#%&@*]|(?<!\w)[-.]\w")


def digest(*parts: str, length: int = 16) -> str:
    """The first `length` hex digits of a SHA-256 of the parts."""
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:length]


def name_key(label: str) -> str:
    """The form in which two spellings of one name are equal."""
    return " ".join(unicodedata.normalize("NFC", label.casefold()).replace("’", "'").split())


def _is_letter(char: str) -> bool:
    # Marks count: Indic scripts write their vowels with them.
    return unicodedata.category(char)[0] in "LNM"


def _plain_slug(name: str) -> str:
    if name.isascii():  # The same, without a call for each letter.
        return "-".join(re.findall("[A-Za-z0-9]+", name.replace("'", "")))
    spaced = "".join(c if _is_letter(c) else " " for c in name.replace("'", ""))
    return "-".join(spaced.split())


def _cut(slug: str) -> str:
    return slug if len(slug) <= MAX_SLUG else slug[: MAX_SLUG + 1].rsplit("-", 1)[0][:MAX_SLUG]


def node_id(node_type: str, label: str) -> str:
    """`type:slug`, with a hash where the slug alone would not tell two labels apart."""
    name = name_key(label)
    slug = _plain_slug(name)
    has_symbol = any(unicodedata.category(c)[0] == "S" for c in {*name})
    if not slug or len(slug) > MAX_SLUG or has_symbol or _MEANINGFUL.search(name):
        slug = f"{_cut(slug)}-{digest(name, length=6)}".lstrip("-")
    return f"{node_type}:{slug}"


@lru_cache(maxsize=64)
def title_of(path: str, kind: str = "") -> str:
    """A note's name, without what Notion and Logseq add to a file's."""
    if kind in CHAT_KINDS:
        return path
    return _NOTION_ID.sub("", PurePath(path).stem).replace("___", "/")


def is_notion_page(path: str) -> bool:
    return bool(_NOTION_ID.search(PurePath(path).stem))


def source_id(path: str, text_hash: str) -> str:
    """From the note's name, and a hash of its path and text."""
    slug = _cut(_plain_slug(name_key(PurePath(path).stem)))
    return "source:" + f"{slug}-{digest(path, text_hash, length=8)}".lstrip("-")


def origin_id(kind: str, origin: str) -> str:
    """For a source that its own program has given an id."""
    return f"source:{kind if kind in CHAT_KINDS else 'page'}-{digest(origin, length=12)}"


def conversation_key(client: str, session: str) -> str:
    """The same for a hook's events and for the transcript that they leave."""
    return digest(client, session)


def summary_id(conversation: str) -> str:
    """Of the note that holds its compaction summary."""
    return f"event:summary-{conversation[:8]}"


def legacy_source_id(path: str) -> str:
    """The id that knowledge-worker gives to the note at `path`."""
    return "source:" + re.sub(r"[^a-z0-9]+", "-", PurePath(path).stem.lower()).strip("-")


def is_valid_id(value: str) -> bool:
    prefix, _, slug = value.partition(":")
    return (
        bool(re.fullmatch(r"[a-z]+", prefix))
        and 0 < len(slug) <= 200
        and slug == slug.lower()
        and all(c == "-" or _is_letter(c) for c in {*slug})
    )
