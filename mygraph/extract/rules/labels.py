"""Turn a piece of a note into a label that reads well on its own."""

import re
import unicodedata

from mygraph.core.printing import one_line
from mygraph.core.proof.normalise import COMMENT, blank_code, strip_markup
from mygraph.core.words import STOP_WORDS, content_words, words
from mygraph.extract.rules.lexicon import COLLECTIONS, EMPTY_ANSWERS, FURNITURE, MOODS, POINTERS
from mygraph.sources.bookkeeping import ORG_LINK, ORG_TAGS
from mygraph.sources.dates import ORG_STAMP, without_dates

MAX_STATEMENT = 220
MAX_SUBJECT = 90

_URL = re.compile(r"https?://(?:www\.)?([^\s?#)>]{1,300})[^\s)>]{0,2000}")
_BLOCK_REFERENCE = re.compile(r"\(\([0-9a-f-]{36}\)\)| \^[\w-]+$")
_HIGHLIGHT = re.compile(r"(?<![\w=])==(?=[^\s=])[^=\n]{1,500}(?<!\s)==(?![\w=])")
_ON_THE_PAGE = re.compile(
    r"\b(?:above|below|as (?:proposed|discussed|described))\b(?! \S*\d| the| an? )"
    r"|\b(?:like this|these|those|such (?!as|that)|them$|the (?:former|latter|same)$)"
    r"|\b(?:option|alternative|point|case|step) [(#“\"]?(?:\d|[A-D]\b)",
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"\S{1,100}\.[a-z]{2,6}/\S*|(?<!\S)\S*#\d+")
_NUMBERING = re.compile(r"^(?:ADR[- ]?\d+[.:]?|\d{1,3}[.)]|0\d{2,3}|\([^()]{1,12}\))[-\s]+")
_DAY = re.compile(
    r"\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:[a-z]{0,5}(?:ary|ber)|ch|il|e|y|ust|t)?"
    r" \d\d?(?:st|nd|rd|th)?\b(?:, \d{4})?"
)
_PREAMBLE = re.compile(
    r"^(?:(?:but|and|so|also|however|basically),?|(?:as )?discussed(?: above| below)?,) ", re.I
)
_TRAILER = re.compile(
    r"\s(?:[#^][^\W\d][\w/-]*|(?::[^\W\d][\w@]{1,30})+:|[:;]-?[()DP]|(?:--|—)\w+)$"
)
_PLACEHOLDER = re.compile(
    r"\{\{|<%|\{[a-z][^{}\n]{0,80}\}|<[A-Za-z]+(?: [a-z]+){1,12}>|^<\w+>$|_{3,}|\bYYYY\b"
    r"|(?i:\breplace this (?:text|line|section)\b)"
    r"|\[(?i:insert|describe|your|add|enter|what|name|todo)\b[^\]]{0,80}\](?![(\]])"
)
# "That" and "there" also join clauses and announce things; then they point at nothing.
_NOT_POINTING = re.compile(
    r"(?:(?<=ed )|(?<=ly )|(?<=agree )|(?<=ing ))that\b"
    r"|\bthat (?=(?:we|i|you|the|an?|is|are|has|have|\w+s)\b)|\bthere (?:is|are)\b"
    r"|\b(?:is|are) there|\bthis (?:week|month|quarter|year|spring|summer|autumn|winter)\b",
    re.IGNORECASE,
)


def plain(raw: str) -> str:
    """What a reader sees, on one line."""
    raw = ORG_LINK.sub(r"\2", raw) if "][" in raw else raw
    text = strip_markup(_without_highlights(_BLOCK_REFERENCE.sub("", COMMENT.sub("", raw))))
    if "](" in text:  # A link that an exporter wrapped in backticks comes out a layer at a time.
        text = strip_markup(text)
    text = _URL.sub(lambda url: url[1].rstrip("/"), text.replace("~~", ""))
    return unicodedata.normalize("NFC", one_line(text))


def _without_highlights(raw: str) -> str:
    """`==this==` is markup, but not `a == b`, nor anything in code."""
    for mark in reversed([*_HIGHLIGHT.finditer(blank_code(raw))] if "==" in raw else []):
        raw = raw[: mark.start()] + raw[mark.start() + 2 : mark.end() - 2] + raw[mark.end() :]
    return raw


def is_a_day(name: str) -> bool:
    return bool(name and not without_dates(name)) or bool(_DAY.fullmatch(name))


def statement(text: str, *, capitalise: bool = True) -> str:
    """Plain text without the tags, signature and full stop that trail it."""
    for _ in range(10):
        text = _TRAILER.sub("", text.rstrip())
    text = _PREAMBLE.sub("", text)
    text = text.rstrip(" .。:：;,-–—").lstrip(" :：;,–—")
    text = re.sub(r",? \(?(?:because|but|e\.g|i\.e|like|such as)$", "", text)
    first = text.split(" ", 1)[0]
    is_word = first.replace("’", "").replace("'", "").rstrip(",.!").isalpha() and first.islower()
    return one_line(text[0].upper() + text[1:] if is_word and capitalise else text, MAX_STATEMENT)


def title(text: str) -> str:
    """Plain text as the name of a topic: no date, numbering, quotation marks or owner."""
    text = re.sub(ORG_STAMP, "", ORG_TAGS.sub("", text))
    text = _NUMBERING.sub("", _DAY.sub("", without_dates(text)).strip(" :-–—"))
    if quoted := re.match(r"""["“](.{8,})["”]""", text):
        text = quoted[1]
    lead, colon, rest = text.partition(": ")
    if colon and is_furniture(lead) and not is_furniture(rest):
        text = rest
    text = re.sub(
        r"^(?:#\d+[\s:—–-]+|\d{3,} ?[—–] ?)(?:\[?WIP[]:] )?|^\[?WIP[]:] |\s[\w/-]*#\d+\s*$",
        "",
        text.strip(),
    )
    parts = re.split(r" [—–] | -- | @(?=\w)", text.strip(" :-–—"))
    # What follows a dash is a remark or an owner, unless what stands before it is only a number.
    text = " — ".join(parts[:2]) if re.fullmatch(r"\w+ #?\d+", parts[0]) else parts[0]
    text = re.sub(r"(?<=\w) \([^()]*\)\W*$", "", text)
    return re.sub(r"^(?:[ :：,\-–—_]|\.(?![A-Z]{2}))+", "", text).rstrip(" .:：,-–—_")  # .NET


def without_furniture(name: str) -> str:
    """ "Orchid weekly sync notes" is about Orchid."""
    parts = name.split()
    while parts and is_furniture_word(parts[-1]):
        parts.pop()
    return " ".join(parts).strip(" :,-–—")


def is_furniture_word(text: str) -> bool:
    """Whether each word only names a kind of page or section, as "notes" does."""
    found = (word.removesuffix("'s") for word in words(text) if word not in STOP_WORDS)
    return all(w[0].isdigit() or w in FURNITURE or w.removesuffix("s") in FURNITURE for w in found)


def is_furniture(name: str) -> bool:
    """Whether a name is that of a kind of page or section, and so is no subject."""
    head = words(re.split(r" (?:on|in|for|from) ", name)[0])
    return is_furniture_word(name) or (0 < len(head) <= 5 and head[-1] in COLLECTIONS)


def has_address(text: str) -> bool:
    return bool(re.search(r"\w\.[a-z]{2,6}/", text))


def substance(text: str) -> int:
    """How many words of a text say something: not its addresses, nor its numbers."""
    return sum(not word[0].isdigit() for word in content_words(_ADDRESS.sub("", text)))


def is_placeholder(raw: str) -> bool:
    """Whether this is a template's blank, or an answer that says nothing."""
    is_empty = all(word in EMPTY_ANSWERS for word in words(raw))
    return is_empty or bool(_PLACEHOLDER.search(blank_code(raw)))


def is_mood(text: str) -> bool:
    """Whether the text has only words of feeling."""
    said = set(words(text)) - STOP_WORDS
    return bool(said) and said <= MOODS


def is_personal(text: str) -> bool:
    return not {"i", "i'd", "i'll", "i'm", "i've", "me", "my"}.isdisjoint(words(text))


def points_outside(text: str) -> bool:
    """Whether a pronoun comes before there is anything in `text` for it to stand for."""
    named = 0
    for word in words(_NOT_POINTING.sub(" ", text)):
        base = word.removesuffix("'s")
        if base in POINTERS and (named < 3 or base not in ("it", "its", "they", "them", "that")):
            return True
        named += word not in STOP_WORDS
    return False


def points_at_page(text: str) -> bool:
    """Whether the text refers to something else on the page, which no subject can stand for."""
    return bool(_ON_THE_PAGE.search(text))


def mentions(text: str, subject: str) -> bool:
    """Whether `text` has two thirds of the subject's content words."""
    wanted = content_words(subject)
    return len(wanted & content_words(text)) * 3 >= len(wanted) * 2


def with_subject(text: str, subject: str) -> str:
    return f"{one_line(subject, MAX_SUBJECT)}: {text}"
