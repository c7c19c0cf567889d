"""Turn a piece of a note into a label that reads well on its own."""

import re
import unicodedata

from mygraph.extractors.rules.lexicon import COLLECTIONS, EMPTY_ANSWERS, FURNITURE, POINTERS
from mygraph.model.text import one_line
from mygraph.model.words import STOP_WORDS, content_words, words
from mygraph.proof.markup import blank_code, strip_markup
from mygraph.readers.notes import DATE

MAX_STATEMENT = 220
MAX_SUBJECT = 90

_COMMENT = re.compile(r"%%.{0,2000}?%%|<!--.{0,2000}?-->", re.DOTALL)
_URL = re.compile(r"https?://(?:www\.)?([^\s?#)>]{1,300})[^\s)>]{0,2000}")
_TRAILER = re.compile(r"\s(?:[#^][^\W\d][\w/-]*|[:;]-?[()DP]|(?:--|—)\w+)$")
_PLACEHOLDER = re.compile(
    r"\{\{|<%|\{[a-z][^{}\n]{0,80}\}|<[A-Za-z]+(?: [a-z]+){1,12}>|^<\w+>$|_{3,}|\bYYYY\b"
    r"|\[(?i:insert|describe|your|add|enter|what|name|todo)\b[^\]]{0,80}\](?![(\]])"
)
# "That" and "there" also join clauses and announce things; then they point at nothing.
_NOT_POINTING = re.compile(
    r"\bthat (?=(?:we|i|you|the|an?|is|are|has|have|\w+s)\b)|\bthere (?:is|are)\b"
    r"|\b(?:is|are) there|\bthis (?:week|month|quarter|year|spring|summer|autumn|winter)\b",
    re.IGNORECASE,
)


def plain(raw: str) -> str:
    """What a reader sees, on one line."""
    text = strip_markup(_COMMENT.sub("", raw))
    if "](" in text:  # A link that an exporter wrapped in backticks comes out a layer at a time.
        text = strip_markup(text)
    text = _URL.sub(lambda url: url[1].rstrip("/"), text.replace("~~", "").replace("==", ""))
    return unicodedata.normalize("NFC", one_line(text))


def statement(text: str) -> str:
    """Plain text without the tags, signature and full stop that trail it."""
    for _ in range(10):
        text = _TRAILER.sub("", text.rstrip())
    text = text.strip(" .。:：;,-–—")
    first = text.split(" ", 1)[0]
    is_word = first.replace("’", "").replace("'", "").rstrip(",").isalpha() and first.islower()
    return one_line(text[0].upper() + text[1:] if is_word else text, MAX_STATEMENT)


def title(text: str) -> str:
    """Plain text as the name of a topic: no date, numbering, quotation marks or owner."""
    text = re.sub(r"^(?:ADR[- ]?\d+[.:]?|\d{1,3}[.)]|0\d{2,3})[-\s]+", "", DATE.sub("", text))
    if quoted := re.match(r"""["“](.{8,})["”]""", text):
        text = quoted[1]
    text = re.sub(r"^#\d+\W+|\s[\w/-]*#\d+\s*$", "", text.strip())
    text = re.split(r" [—–] | -- | @\w", text.strip(" -–—"))[0]
    text = re.sub(r"(?<=\w) \([^()]*\)\W*$", "", text)
    return text.strip(" .:：,-–—_")


def is_furniture(name: str) -> bool:
    found = [word for word in words(name) if word not in STOP_WORDS and not word[0].isdigit()]
    found = [word.removesuffix("'s") for word in found]
    if all(word in FURNITURE or word.removesuffix("s") in FURNITURE for word in found):
        return True
    return len(found) <= 5 and found[-1] in COLLECTIONS


def is_placeholder(raw: str) -> bool:
    is_empty = all(word in EMPTY_ANSWERS for word in words(raw))
    return is_empty or bool(_PLACEHOLDER.search(blank_code(raw)))


def points_outside(text: str) -> bool:
    """Whether a pronoun comes before there is anything in `text` for it to stand for."""
    named = 0
    for word in words(_NOT_POINTING.sub(" ", text)):
        base = word.removesuffix("'s")
        if base in POINTERS and (named < 3 or base not in ("it", "its", "they", "them", "that")):
            return True
        named += word not in STOP_WORDS
    return False


def stands_alone(text: str) -> bool:
    return len(content_words(text)) >= 3 and not points_outside(text)


def mentions(text: str, subject: str) -> bool:
    wanted = content_words(subject)
    return len(wanted & content_words(text)) * 3 >= len(wanted) * 2


def with_subject(text: str, subject: str) -> str:
    return f"{one_line(subject, MAX_SUBJECT)}: {text}"
