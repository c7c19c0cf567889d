"""The stems and short phrases of a text that could tell its subject."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from functools import lru_cache

from mygraph.core.words import MARKS, STOP_WORDS, UNSPACED, content_words, is_unspaced, wordlist

# Words that any subject uses. Search keeps them, since a query may turn on one.
_VAGUE = STOP_WORDS | wordlist(
    """able above across actually against ago almost along already although always among another
    anyone anything around aren't away back bad basically become becomes below best better between
    big bit can't cannot come comes couldn't currently day days didn't different doesn't don't done
    down during each easier easy eg either else enough especially etc even ever every everyone
    everything example far few find first get gets getting give given gives go goes going good got
    great haven't he's help helps hey hi however ie important instead interesting isn't keep kind
    know last least less let like likely little long look looks lot lots made make makes making
    many may maybe mean means might misc much must need needed needs never new next nothing now
    often oh ok okay one ones others per perhaps possible pretty probably put quite rather really
    resources right said say says second see seem seems several she's shouldn't since someone
    something sometimes sort start still sure take takes tell thank thanks that's there's they're
    thing things think though three through today try trying two under until upon use used useful
    uses using usually via vs want wanted wants wasn't way ways well what's whether within without
    won't wouldn't wow yeah yes yet you'd you'll you're you've yourself"""
)
# Japanese grammar is written in hiragana, and these characters are much of Chinese grammar.
_PARTICLES = "\u3040-\u309f的了是在和与及或也都就很把被这那我你他她们吗呢做"
_SPACED = rf"(?:(?![{UNSPACED}])[\w{MARKS}])+"
_JOINT = r"(?:['’]|\.(?=[a-z]{2}))"  # A host or a file is one word.
_TOKEN = re.compile(rf"(?:(?![{_PARTICLES}\u30fb])[{UNSPACED}])+|{_SPACED}(?:{_JOINT}{_SPACED})*")
_ASIDE = re.compile(r"^\[[^\]]*\] | \(.*?\)| #\d+| [—–] .*")
_BEFORE_A_NOUN = wordlist(
    "a an the this that our my your their its some any no new of on in for with from about by at"
)
_ENGLISH = re.compile(r"\b(?:the|of|to|and|with|for)\b")
_MOST_PAIRS = 7
_MOST_WORDS = 3

Key = tuple[str, ...]


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    """Empty for a word that says nothing about a subject."""
    word = word.casefold().replace("’", "'")
    if (
        {word, word.partition("'")[0]} & _VAGUE
        or len(word) < 2
        or not word.strip("_")[:1].isalpha()
    ):
        return ""
    return word if "_" in word or "." in word else min(content_words(word), default="")


def stems(text: str) -> list[str]:
    """In an unspaced script, each pair of characters is one."""
    found: list[str] = []
    for word in _TOKEN.findall(text):
        found += _pairs(word) if is_unspaced(word[0]) else filter(None, [_stem(word)])
    return found


def phrases(text: str, known: Container[str]) -> Iterator[tuple[Key, str]]:
    """Each short run of `known` stems, and how it is written."""
    run: list[tuple[str, int]] = []  # stems, and where they start
    last = 0
    for token in _TOKEN.finditer(text):
        word, at = token[0], token.start()
        if is_unspaced(word[0]):
            parts = [(pair, at + n, at + n + 2) for n, pair in enumerate(_pairs(word))]
            most, is_joined = _MOST_PAIRS, False
        else:
            parts = [(_stem(word), at, token.end())]
            most, is_joined = _MOST_WORDS, text[last:at] in (" ", "-")
        run, last = run if is_joined else [], token.end()
        for stem, start, end in parts:
            run = [*run[1 - most :], (stem, start)] if stem in known else []
            for first, (_, opening) in enumerate(run):
                yield tuple(s for s, _ in run[first:]), text[opening:end]
        if most == _MOST_PAIRS:
            run = []


def _pairs(word: str) -> list[str]:
    return [word[n : n + 2] for n in range(len(word) - 1)]


def without_asides(title: str) -> str:
    return _ASIDE.sub("", title).rstrip(".")


class Nouns:
    """How often each word is used as a name is. It takes the place of a grammar.

    Such a word has a capital inside a sentence, or is the last of a few that follow "the" or "of".
    """

    def __init__(self, lines: Iterable[str]) -> None:
        self._uses, self._as_noun = Counter[str](), Counter[str]()
        for line in filter(_ENGLISH.search, lines):
            tokens, is_opened = [*_TOKEN.finditer(line)], False
            for number, token in enumerate(tokens):
                word = token[0].casefold()
                if not _stem(word):
                    is_opened = word in _BEFORE_A_NOUN
                    continue
                after = tokens[number + 1] if number + 1 < len(tokens) else None
                is_last = not (after and after.start() == token.end() + 1 and _stem(after[0]))
                is_inside = number and token.start() == tokens[number - 1].end() + 1
                is_named = not token[0][0 if is_inside else 1 :].islower()
                self._uses[word] += 1
                self._as_noun[word] += is_named or (is_opened and is_last)
                is_opened &= not is_last

    def share(self, phrase: str) -> float:
        """Of the uses of its last word, and of a first one that may be a verb, as in "fixed CI".

        A word that English lines seldom have gets the benefit of the doubt.
        """
        found = _TOKEN.findall(phrase.casefold())
        tried = [found[-1], found[0]] if found[0].endswith("ed") else found[-1:]
        return min((self._as_noun[word] + 0.25) / (self._uses[word] + 1) for word in tried)
