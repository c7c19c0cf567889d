"""Text as FTS5 indexes it, and a user's words as an FTS5 query that cannot fail."""

import re
import sqlite3
import unicodedata
from collections.abc import Sequence
from contextlib import closing

from mygraph.core.patterns import regex
from mygraph.core.words import STOP_WORDS, UNSPACED, is_unspaced, words

TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
_UNSPACED_CHAR = regex(f"([{UNSPACED}])")
_LINK_TARGET = regex(r"\]\(https?://[^\s)]{1,2000}\)")
_LINKED_TICKET = regex(r"\]\(https?://[^\s)]{1,200}/(?:issues?|pulls?|merge_requests)/(\d+)")
_SYMBOL_NAME = regex(r"(?<=[^\W\d])(?:\+\+|#(?!\w))")
_HUMP = regex(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_JOINT = regex(r"[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|[A-Za-z0-9]_+[A-Za-z0-9]")
_NAME = regex(r"[A-Za-z_][A-Za-z0-9_]{2,79}")
_LITERAL = regex(
    r"(?<![\w.-])(?:[A-Za-z]{2,10}-\d+(?:-\d+)?|[vV]?\d+(?:\.\d+)+)(?![\w-]|\.\d)|#\d+\b"
)
_MAX_TERMS = 32
MAX_TITLE_WORDS = 16

# Forms that are more often another word, such as "left", "saw" and "rose", are not here.
_FORMS = """become became|begin began begun|break broke broken|bring brought|build built|buy bought
catch caught|choose chose chosen|come came|deal dealt|draw drew drawn|drink drank drunk
drive drove driven|eat ate eaten|fall fell fallen|feed fed|feel felt|fight fought|find found
fly flew flown|forget forgot forgotten|freeze froze frozen|give gave given|go went gone
grow grew grown|hang hung|hear heard|hide hid hidden|hold held|keep kept|know knew known
learn learnt|lend lent|lose lost|make made|mean meant|meet met|pay paid|ride rode ridden|run ran
say said|see seen|seek sought|sell sold|send sent|shoot shot|sing sang sung|sit sat|sleep slept
speak spoke spoken|spend spent|stand stood|steal stole stolen|swim swam swum|take took taken
teach taught|tell told|think thought|throw threw thrown|understand understood|wake woke woken
wear wore worn|win won|write wrote written|child children|person people|woman women|man men
foot feet|tooth teeth|mouse mice"""
_GROUPS = [group.split() for group in _FORMS.replace("\n", "|").split("|")]
_BY_FORM = {form: group for group in _GROUPS for form in group}


def _with_symbols_spelt(text: str) -> str:
    # The tokenizer drops symbols, which would make C, C++ and C# one word.
    if "#" not in text and "++" not in text:
        return text
    return _SYMBOL_NAME.sub(lambda s: "sharp" if s[0] == "#" else "plusplus", text)


def folded(text: str) -> str:
    """Without letter case, ligatures, or the full and half widths of East Asian text."""
    # The trade mark sign would become letters, and join the name before it.
    return unicodedata.normalize("NFKC", text.replace("™", " ")).casefold()


def indexable(text: str) -> str:
    """Each character of an unspaced script becomes a token, so that a phrase finds any word."""
    text = _with_symbols_spelt(folded(_LINK_TARGET.sub("]", text)))
    return text if text.isascii() else _UNSPACED_CHAR.sub(r" \1 ", text)


def phrases(query: str, limit: int = _MAX_TERMS) -> list[str]:
    """Words, and pairs of unspaced characters. Stop words go unless there is nothing else."""
    found = words(_with_symbols_spelt(folded(query)))
    kept = []
    for word in [word for word in found if word not in STOP_WORDS] or found:
        if is_unspaced(word[0]):
            kept += [" ".join(word[i : i + 2]) for i in range(max(1, len(word) - 1))]
        else:
            kept.append(word.removesuffix("'s"))
    return list(dict.fromkeys(kept))[:limit]


def title_words(text: str) -> list[str]:
    """A note called Meetings is about a meeting too."""
    return [re.sub(r"(?<=...)s$", "", word.removesuffix("'s")) for word in words(text)]


def title_key(title: str) -> str:
    return " ".join(title_words(title))


def literals(query: str) -> list[str]:
    """Tickets and versions, such as `OPS-0071`, `#1614` and `3.10.2`."""
    found = (each if "-" in each else each.lstrip("vV") for each in _LITERAL.findall(query))
    return [*dict.fromkeys(found)][:_MAX_TERMS]


def terms(query: str, limit: int = _MAX_TERMS) -> list[str]:
    """The phrases, quoted for FTS5."""
    return [f'"{phrase}"' for phrase in phrases(query, limit)]


def stems(texts: Sequence[str]) -> list[list[str]]:
    """The tokens that the index would hold for each text. Only SQLite knows its own stemmer."""
    found: list[list[str]] = [[] for _ in texts]
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f'CREATE VIRTUAL TABLE texts USING fts5 (text, tokenize = "{TOKENIZER}")')
        db.execute("CREATE VIRTUAL TABLE tokens USING fts5vocab (texts, instance)")
        db.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(texts))
        for number, token in db.execute("SELECT doc, term FROM tokens ORDER BY doc, offset"):
            found[number].append(token)
    return found


def identifiers(text: str) -> list[list[str]]:
    """The parts of each name such as `parseConfig`, `HTTPServer` or `max_retries`."""
    names = _NAME.findall(_LINK_TARGET.sub("]", text)) if _JOINT.search(text) else ()
    return [
        _HUMP.sub("_", name).lower().replace("_", " ").split()
        for name in names
        if _JOINT.search(name)
    ]


def code_words(text: str) -> str:
    """Each identifier as one word, however it is cased, and then in its parts.

    The number in a link to a ticket counts too, since the link's own words may not have it.
    """
    names = (f"{''.join(parts)} {' '.join(parts)}" for parts in identifiers(text))
    return " ".join((*names, *_LINKED_TICKET.findall(text)))


def forms_of(word: str) -> list[str]:
    return _BY_FORM.get(word) or _BY_FORM.get(word.removesuffix("s")) or [word]
