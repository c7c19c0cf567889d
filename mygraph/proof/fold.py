"""Set differences of form aside, remembering where each character came from."""

import re
import unicodedata
from array import array
from dataclasses import dataclass

from mygraph.model.source import Span
from mygraph.model.words import is_unspaced

_PUNCTUATION = {
    **dict.fromkeys(map(ord, "‘’‚‛ʼ"), "'"),
    **dict.fromkeys(map(ord, "“”„‟«»"), '"'),
    **dict.fromkeys(map(ord, "‐‑‒–—―−"), "-"),
    ord("…"): "...",
}
_INVISIBLE = "\0\u00ad\u200b\u2060\ufeff"
_PIECE = re.compile(
    rf"(?P<space>\s[\s{_INVISIBLE}]*)|(?P<invisible>[{_INVISIBLE}]+)"
    # Typed as a dash, unlike the hyphens of `--force` or `i--`.
    r"|(?P<dash>(?<=\s)-{2,3}(?=\s)|(?<=\w)-{2,3}(?=\w))"
    r"|(?P<ascii>[!-,.-~]+(?![^\0-\x7f]))|."
)


@dataclass(frozen=True)
class Folded:
    """`text[i]` came from code points `starts[i]` to `ends[i]` of the original."""

    text: str
    starts: "array[int]"
    ends: "array[int]"

    def origin(self, start: int, end: int) -> Span:
        return Span(self.starts[start], self.ends[end - 1])

    def splits_character(self, index: int) -> bool:
        return 0 < index < len(self.text) and self.starts[index] == self.starts[index - 1]


def fold(text: str) -> Folded:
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
