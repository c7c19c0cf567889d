"""A sentence as the classifier reads it: each word with its class, and stand-ins for the rest."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from mygraph.core.words import STOP_WORDS
from mygraph.extract.rules.word_classes import CLASS_OF, VERBS

NAME = "<name>"
_READ = 600  # characters
# A link's text or a quotation is somebody else's title, so its words are not the writer's.
_PIECE = re.compile(
    r"""(?P<word>[^\W\d_]++(?:['’][^\W\d_]++)?+(?!://|[\w/.-]{0,60}\#\d|-\d))
    |(?P<code>`[^`]{1,200}`)
    |(?P<link>\[(?:[^\[\]]|\[[^\[\]]*+\]){0,300}+\]\([^)]{0,500}\))
    |(?P<url>https?://\S+)
    |(?P<quote>["“][^"“”]{12,300}["”])
    |(?P<ticket>[\w/.-]{0,60}\#\d+|[^\W\d]+-\d+)
    |(?P<emoji>:[a-z_]{3,30}:)
    |(?P<name>@[\w-]+)
    |(?P<vote>\+1)
    |(?P<number>\d[\w.:/-]*)
    |(?P<arrow>[-=]{1,3}>|→)
    |(?P<dash>[—–]|\ --?\ )
    |(?P<sign>[?!:,;(✅✔])""",
    re.VERBOSE,
)
_CONTRACTED = {"ll": "will", "re": "are", "m": "am", "ve": "have", "d": "would"}
_OWN_CLASS = STOP_WORDS | {"please", "next", "still", "now", "going"}


class Token(NamedTuple):
    word: str
    role: str  # its class, in capitals; a very common word or a stand-in is its own


def tokens_of(raw: str, is_person: Callable[[str], object]) -> list[Token]:
    found: list[Token] = []
    for piece in _PIECE.finditer(raw, 0, _READ):
        kind = piece.lastgroup
        if kind == "sign":
            found.append(Token(piece[0], piece[0]))
        elif kind == "word" and not is_person(piece[0]):
            found += _word_tokens(piece[0])
        else:
            stand_in = NAME if kind == "word" else f"<{kind}>"
            if not found or found[-1].word != stand_in:
                found.append(Token(stand_in, stand_in))
    return found


@lru_cache(maxsize=20_000)
def _word_tokens(written: str) -> tuple[Token, ...]:
    word = written.lower().replace("’", "'")
    word = "let's" if word == "lets" else word
    pronoun, _, verb = word.partition("'")
    if verb in _CONTRACTED:
        return *_word_tokens(pronoun), *_word_tokens(_CONTRACTED[verb])
    return (Token(word, _role(word, is_capitalised=written[0].isupper())),)


def _role(word: str, *, is_capitalised: bool) -> str:
    if word in CLASS_OF:
        return CLASS_OF[word].upper()
    if word in _OWN_CLASS:
        return word
    for ending in ("ed", "ing", "ly"):
        if word.endswith(ending):
            return ending.upper()
    if word.removeprefix("re") in VERBS:
        return "VERB"
    if word.removesuffix("s") in VERBS:
        return "VERBS"
    return "CAPITAL" if is_capitalised else "WORD"
