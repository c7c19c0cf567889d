"""Words and sentences, in scripts with and without spaces."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from mygraph.core.patterns import regex
from mygraph.core.source import Span

# Thai, Lao, Myanmar, Khmer, kana and Han: written with no spaces between words.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff"
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003134f"
)
# Combining marks, which `\w` leaves out: Latin, Hebrew, Arabic and Indic.
MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_UNSPACED_CHAR = regex(f"[{UNSPACED}]")
_LETTERS = f"(?:[^\\W_{UNSPACED}]++|[{MARKS}])++"
_WORD = regex(f"[{UNSPACED}]+|{_LETTERS}(?:['’]{_LETTERS})*+")
_ASCII_WORD = regex(r"[a-z0-9]++(?:'[a-z0-9]++)*+")  # the same, and three times as quick
_SENTENCE_END = regex(r"""[.!?]{1,9}[)\]"'”’*_`~]{0,9}(?=\s)|[。！？]+[」』”）]*""")
_ABBREVIATION = regex(
    r"(?:\b(?:e\.g|i\.e|eg|ie|vs|cf|etc|approx|mrs?|ms|dr|prof|st|fig|resp"
    r"|jan|feb|aug|sept?|oct|nov|dec)|\b(?-i:[A-Z])|\.\.)\.$",
    re.IGNORECASE,
)
_PLURAL = regex(r"'s$|(?<=..[^s])s$")
_SUFFIX = regex(r"(?<=...)(?:y?(?:ment|ing|ed)|ation|ion|ied|ie|ly|e|y)$")


def wordlist(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP_WORDS = wordlist(
    """a about after again all also am an and any are as at be because been before being both but
    by can could did do does doing for from had has have having he her here him his how i i'd i'll
    i'm i've if in into is it it's its just let's me more most my no nor not of off on once only
    or other our out over own same she should so some such than that the their them then there
    these they this those to too up us very was we we'd we'll we're we've were what when where
    which while who whom why will with would you your"""
)


def plain_spaces(text: str) -> str:
    """At the same length, without the no-break spaces that word processors and web pages leave."""
    return text.replace("\u00a0", " ").replace("\u202f", " ")


def is_unspaced(char: str) -> bool:
    return not char.isascii() and bool(_UNSPACED_CHAR.match(char))


def words(text: str) -> list[str]:
    """Lower-case words. A run of an unspaced script counts as one."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return _WORD.findall(unicodedata.normalize("NFC", text.casefold()).replace("’", "'"))


def phrase(text: str) -> str:
    """The words alone, with one space between each two. In an unspaced script each character."""
    if text.isascii():
        return " ".join(words(text))
    return " ".join(" ".join(word) if is_unspaced(word[0]) else word for word in words(text))


def has_phrase(text: str, part: str) -> bool:
    """Of two results of `phrase`."""
    return f" {part} " in f" {text} "


def word_runs(text: str) -> set[int]:
    """Each run of three words in a line, so that neither order nor line wraps count for much."""
    runs: set[int] = set()
    for line in text.split("\n"):
        units = phrase(line).split()
        starts = range(max(len(units) - 2, bool(units)))
        runs.update(hash(tuple(units[start : start + 3])) for start in starts)
    return runs


def content_words(text: str) -> set[str]:
    """Rough stems of the words that carry meaning; pairs of characters in unspaced scripts."""
    if text.isascii():
        return {*map(_stem, {*words(text)} - STOP_WORDS)}
    found: set[str] = set()
    for word in words(text):
        if not word.isascii() and is_unspaced(word[0]):
            found.update(word[i : i + 2] for i in range(max(1, len(word) - 1)))
        elif word not in STOP_WORDS:
            found.add(_stem(word))
    return found


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    stem = _SUFFIX.sub("", _PLURAL.sub("", word))
    return stem[:-1] if len(stem) > 3 and stem[-1] == stem[-2] else stem


def _ends(stop: re.Match[str], start: int) -> bool:
    text, at = stop.string, stop.start()
    before, after = text[max(start, at - 200) : stop.end()], text[stop.end() : stop.end() + 200]
    in_brackets = before.rfind("(") > before.rfind(")") and ")" in after.partition("(")[0]
    # `print!` and Yahoo! are names.
    in_name = stop[0].endswith("`") or (stop[0] == "!" and after.lstrip()[:1].islower())
    return not (in_brackets or in_name or _ABBREVIATION.search(before[-10:]))


def sentences(text: str, start: int, end: int) -> Iterator[Span]:
    """The sentences of `text[start:end]`, without the space around them."""
    stops = [stop.end() for stop in _SENTENCE_END.finditer(text, start, end) if _ends(stop, start)]
    for stop in (*stops, end):
        piece = text[start:stop]
        if piece.strip():
            yield Span(stop - len(piece.lstrip()), start + len(piece.rstrip()))
        start = stop
