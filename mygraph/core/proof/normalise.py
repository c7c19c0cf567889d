"""Set aside differences of form and Markdown's inline markup, keeping each character's offset."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from mygraph.core.patterns import regex
from mygraph.core.source import Span
from mygraph.core.words import is_unspaced

_PUNCTUATION = {
    **dict.fromkeys(map(ord, "‘’‚‛ʼ"), "'"),
    **dict.fromkeys(map(ord, "“”„‟«»"), '"'),
    **dict.fromkeys(map(ord, "‐‑‒–—―−"), "-"),
    ord("…"): "...",
}
_INVISIBLE = "\0\u00ad\u200b\u2060\ufeff"
_PIECE = regex(
    rf"(?P<space>\s[\s{_INVISIBLE}]*)|(?P<invisible>[{_INVISIBLE}]+)"
    # Typed as a dash, unlike the hyphens of `--force` or `i--`.
    r"|(?P<dash>(?<!\S)-{2,3}(?!\S)|(?<=\w)-{2,3}(?=\w))"
    r"|(?P<ascii>[!-,.-~]+(?: [!-,.-~]+){0,200}(?![^\0-\x7f]))|."
)
# Scanning a long text once for each of its own quotes would take quadratic time.
_LONG, _STEP = 100_000, 6

_LONGEST_KEPT = 600

HIDDEN = "\0"  # No text that was read holds it.

COMMENT = regex(r"%%.{0,5000}?%%|<!--.{0,5000}?-->", re.DOTALL)
_MARKUP = regex(r"[`\\>\[*_]")  # Every kind has one of these.
_CODE = regex(r"(?<!`)(`{1,3})(?!`)((?:[^\n]|\n(?!\n)){1,500}?)(?<!`)\1(?!`)")
_BLOCKQUOTE = regex(r"^[ \t]*(?:>[ \t]?)+", re.MULTILINE)
_ESCAPE = regex(r"\\([!-/:-@\[-`{-~])")
_TARGET = r"(?:\((?:[^()\n]|\([^()\n]{0,200}\)){0,2000}\)|\[[^\[\]\n]{0,200}\])"
_TEXT = r"(?:[^\n]|\n(?!\n)){1,500}?"
# Group 1 of each is what a reader sees.
_WRAPPERS = (
    regex(r"!?\[\[(?:[^\[\]|\n]{1,300}\|)?([^\[\]\n]{1,300})\]\]"),
    regex(rf"(?:!|(?<![A-Za-z0-9]))\[((?:[^\[\]]|\[[^\[\]]{{0,200}}\]){{0,1000}})\]{_TARGET}"),
    regex(r"\[([^\[\]]{0,1000})\]\(https?://[^\s()]{1,2000}\)"),
    regex(r"<(https?://[^\s<>]{1,2000})>"),
)
# Exporters leave strong markers unbalanced, so these go whether or not they pair up.
_STRONG = regex(r"(?<![\s\d*])\*{2,4}(?!\*)|(?<!\*)\*{2,4}(?![\s\d*])")
_EMPHASES = (
    regex(rf"(?<![\d*])\*\*(?=\d)({_TEXT})(?:\*\*|(?=\0\0))"),
    regex(r"(?<=\d)()\*\*(?![\d*])"),
    regex(rf"(?<![\d*])\*(?![\s*])({_TEXT})(?<![\s*])\*(?![\d*])"),
    regex(rf"(?<!\w)_{{1,3}}(?![\s_])({_TEXT})(?<![\s_])_{{1,3}}(?!\w)"),
)


@dataclass(frozen=True)
class Folded:
    """`text[i]` came from code points `starts[i]` to `ends[i]` of the original."""

    text: str
    starts: "array[int]"
    ends: "array[int]"

    def origin(self, start: int, end: int) -> Span:
        """The span of the original that this slice came from."""
        return Span(self.starts[start], self.ends[end - 1])

    def splits_character(self, index: int) -> bool:
        """Whether `index` falls inside what one character of the original became."""
        return 0 < index < len(self.text) and self.starts[index] == self.starts[index - 1]

    def occurrences(self, needle: str) -> Iterator[int]:
        """Where `needle` starts, in order, overlaps included."""
        if len(self.text) < _LONG or len(needle) < 2 * _STEP:
            start = self.text.find(needle) if needle else -1
            while start >= 0:
                yield start
                start = self.text.find(needle, start + 1)
            return
        # Wherever the needle stands, it holds whole pieces at one of these shifts.
        starts = []
        for shift in range(_STEP):
            offsets = range(shift, len(needle) - _STEP + 1, _STEP)
            pieces = ((at, self._pieces.get(_bucket(needle, at), ())) for at in offsets)
            at, places = min(pieces, key=lambda piece: len(piece[1]))
            starts += [p - at for p in places if p >= at and self.text.startswith(needle, p - at)]
        yield from sorted(starts)

    @cached_property
    def _pieces(self) -> "dict[int, array[int]]":
        places: dict[int, array[int]] = defaultdict(lambda: array("i"))
        for at in range(0, len(self.text), _STEP):
            places[_bucket(self.text, at)].append(at)
        return places


def _bucket(text: str, at: int) -> int:
    return hash(text[at : at + _STEP]) % 2**18


def fold(text: str) -> Folded:
    """Even out case, spacing, quotation marks, dashes and Unicode forms."""
    pieces: list[str] = []
    starts, ends = array("i"), array("i")
    position = 0
    while match := _PIECE.match(text, position):
        start, position = match.span()
        if match.lastgroup == "ascii":
            pieces.append(match[0].lower())
            starts.extend(range(start, position))
            ends.extend(range(start + 1, position + 1))
            continue
        if match.lastgroup == "invisible":
            continue
        if match.lastgroup == "space":
            # A line may wrap anywhere in an unspaced script, so a space there means nothing.
            before, after = pieces[-1][-1] if pieces else "", text[position : position + 1]
            if not before or not after or (_wraps_freely(before) and _wraps_freely(after)):
                continue
            piece = " "
        elif match.lastgroup == "dash":
            piece = "-"
        else:
            while position < len(text) and _joins_previous(text[position]):
                position += 1
            piece = _fold_character(text[start:position])
        pieces.append(piece)
        starts.extend([start] * len(piece))
        ends.extend([position] * len(piece))
    return Folded("".join(pieces), starts, ends)


def _fold_character(cluster: str) -> str:
    lower = unicodedata.normalize("NFD", cluster).casefold()
    return unicodedata.normalize("NFC", lower).translate(_PUNCTUATION)


def _joins_previous(char: str) -> bool:
    # The range is Hangul's vowels and final consonants, which compose into a syllable.
    return unicodedata.category(char)[0] == "M" or "\u1160" <= char <= "\u11ff"


def _wraps_freely(char: str) -> bool:
    return is_unspaced(char) or "\u3001" <= char <= "\u303f" or "\uff01" <= char <= "\uff1f"


def _keep(match: re.Match[str], group: int = 1) -> str:
    start, end = match.span(group)
    return HIDDEN * (start - match.start()) + match[group] + HIDDEN * (match.end() - end)


def _hide(match: re.Match[str]) -> str:
    return HIDDEN * len(match[0])


def blank_code(text: str) -> str:
    """`text` at the same length, with inline code overwritten, so that nothing matches in it."""
    return _CODE.sub(lambda code: _keep(code, 2).replace(code[2], "x" * len(code[2])), text)


def mask_markup(text: str) -> str:
    """`text` at the same length, with HIDDEN in place of every character of markup."""
    if not _MARKUP.search(text):
        return text
    return _masked_line(text) if len(text) <= _LONGEST_KEPT else _masked(text)


def _masked(text: str) -> str:
    shape = _ESCAPE.sub(HIDDEN + "x", blank_code(text)).replace("`", HIDDEN)
    shape = _BLOCKQUOTE.sub(_hide, shape)
    for pattern in _WRAPPERS:
        shape = pattern.sub(_keep, shape)
    shape = _STRONG.sub(_hide, shape)
    for pattern in _EMPHASES:
        shape = pattern.sub(_keep, shape)
    return re.sub(r"[^\0]+", lambda shown: text[shown.start() : shown.end()], shape)


# An ingest reads each line for its outline, its claims, their proofs and the index.
_masked_line = lru_cache(maxsize=10_000)(_masked)


def strip_markup(text: str) -> str:
    return mask_markup(text).replace(HIDDEN, "")
