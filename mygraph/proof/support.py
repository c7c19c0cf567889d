"""A real quote does not prove its claim. These checks say where it may fall short."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mygraph.model.candidates import Doubt
from mygraph.model.records import Node
from mygraph.model.source import SourceText
from mygraph.model.vocabulary import ASSISTANT, NAME_TYPES
from mygraph.model.words import content_words, sentences, wordlist, words
from mygraph.proof.fold import fold
from mygraph.proof.locate import Found, names_any
from mygraph.proof.markup import strip_markup

_NEGATION = re.compile(
    r"\b(?:not(?! only| just)|no|never|cannot|neither|nor|nobody|nothing|none|\w+n['’]t"
    r"|(?:decided|voted|argued|advised?) against|ruled? out|reject(?:ed|s)?|refus(?:ed?|es)"
    r"|declin(?:ed?|es) to|nicht|keine?[mnrs]?|nie|pas|jamais|nunca|não|не|нет)\b"
    r"|不(?![过過仅僅错錯同])|没|沒|ない|ません",
    re.IGNORECASE,
)
# A label can say "no" in more ways than a sentence can be safely read as saying it.
_AVOIDANCE = re.compile(
    r"\b(?:avoid|without|against|instead of|rather than|over|stop|drop|skip|ban|lack|fail|abandon"
    r"|cancel|postpone|defer|remove|dislike|exclude|unable|unknown|unclear|missing|non)\w{0,4}\b",
    re.IGNORECASE,
)
_PLAIN_NOT = re.compile(r"\b(?:not|never|no longer|cannot|\w+n['’]t)\b", re.IGNORECASE)
_HEDGE = re.compile(
    r"\b(?:maybe|perhaps|probably|possibly|presumably|apparently|might|(?-i:may)|could|seems?"
    r"|(?:un)?likely|tentative(?:ly)?|not sure|unsure|i (?:guess|think|suppose|suspect|wonder)"
    r"|considering|thinking (?:about|of)|leaning)\b|可能|也许|或许|かもしれ",
    re.IGNORECASE,
)
_CLAUSE = re.compile(
    r"(?:(?!\b(?:but|because|since|so|although|though|while|whereas)\b|\s[-–—]+\s)[^,;:()，；、])+",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"[0-9A-Za-z_]+(?:[.,][0-9]+)*")
_IDENTIFIER = re.compile(r"\d|[A-Za-z]_[A-Za-z]|^[a-z]{2,}[A-Z]")
_CALENDAR = wordlist(
    """January February March April June July August September October November December
    Monday Tuesday Wednesday Thursday Friday Saturday Sunday"""
)
_NUMBER_WORDS = (
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "eleven", "twelve",
)  # fmt: skip
# Enough for any real sentence; it keeps one huge line from making the checks quadratic.
_REACH = 2000


@dataclass(frozen=True)
class Setting:
    """A quote in the place where it was found."""

    found: Found
    before: str  # the sentence up to the quote
    after: str
    passage: str
    headings: tuple[str, ...]

    @property
    def sentence(self) -> str:
        return self.before + self.found.excerpt + self.after


def setting_of(found: Found, source: SourceText, title: str) -> Setting:
    text, proof = source.text, found.proof
    first, last = source.passage_at(proof.start), source.passage_at(proof.end - 1)
    low = max(min(first.start, proof.start), proof.start - _REACH)
    high = min(max(last.end, proof.end), proof.end + _REACH)
    around = [s for s in sentences(text, low, high) if s.start < proof.end and s.end > proof.start]
    before, after = text[around[0].start : proof.start], text[proof.end : around[-1].end]
    return Setting(found, before, after, text[low:high], (title, *first.headings))


def doubt_node(node: Node, setting: Setting, context: str = "") -> list[Doubt]:
    """`context` is a second verified quote, which gave the label its subject."""
    checks: list[Iterator[Doubt]] = [
        _unsupported_detail(node, setting, context),
        _unrelated(node, setting),
        _place(setting),
    ]
    if node.type not in (*NAME_TYPES, "question"):
        checks += [_negation_cut(node.label, setting, context), _hedged(setting)]
    return [doubt for check in checks for doubt in check]


def doubt_relation(ends: Sequence[Node], setting: Setting) -> list[Doubt]:
    doubts = list(_place(setting))
    nearby = " ".join((setting.passage, *setting.headings))
    if not any(_shares_words(nearby, end) for end in ends):
        doubts.append(Doubt("unrelated", "the passage and its headings name neither end"))
    # A quote that is the whole sentence hides nothing; only a cut can mislead.
    if (cut := _negation_outside(setting)) is not None:
        doubts.append(cut)
    if hedge := _HEDGE.search(setting.before + " " + setting.after):
        doubts.append(Doubt("hedged", f"the sentence says “{hedge[0]}”"))
    return doubts


def _place(setting: Setting) -> Iterator[Doubt]:
    if setting.found.proof.speaker == ASSISTANT:
        yield Doubt("assistant_said", "an assistant said this, not the user")
    if setting.found.ambiguous:
        yield Doubt("ambiguous", "the quote fits several places; the first is cited")


def _shares_words(text: str, node: Node) -> bool:
    names = (node.label, *node.aliases)
    return bool(content_words(text) & content_words(" ".join(names))) or names_any(text, names)


def _unrelated(node: Node, setting: Setting) -> Iterator[Doubt]:
    # A note is about what its file is called, though its text may never repeat the name.
    is_the_note = node.type in NAME_TYPES and words(node.label) == words(setting.headings[0])
    if not is_the_note and not _shares_words(setting.found.excerpt, node):
        yield Doubt("unrelated", "the label and the quote share no word")


def _unsupported_detail(node: Node, setting: Setting, context: str) -> Iterator[Doubt]:
    raw = f"{setting.sentence} {context}"
    if node.type in NAME_TYPES:
        raw += f" {setting.headings[0]}"
    said = fold(f"{raw} {strip_markup(raw)}").text
    tokens = {_plain_number(token) for token in _TOKEN.findall(said)}
    tokens |= {part for token in tokens for part in re.findall(r"^[\d.]+|(?<=^v)[\d.]+", token)}
    tokens |= {str(number) for number, word in enumerate(_NUMBER_WORDS) if word in tokens}
    missing = [
        token
        for token in dict.fromkeys(_TOKEN.findall(f"{node.label} {node.body}"))
        if (_IDENTIFIER.search(token) or token in _CALENDAR)
        and _plain_number(token.lower()) not in tokens
    ]
    if missing:
        yield Doubt("unsupported_detail", f"the sentence does not say {', '.join(missing[:5])}")


def _plain_number(token: str) -> str:
    return token.replace(",", "").strip("_")


def _hedged(setting: Setting) -> Iterator[Doubt]:
    sentence = strip_markup(setting.sentence)
    if hedge := _HEDGE.search(sentence):
        yield Doubt("hedged", f"the sentence says “{hedge[0]}”")
    elif sentence.rstrip("\"'”’) ").endswith(("?", "？")):
        yield Doubt("hedged", "the sentence asks; it does not state")


def _negated(negation: re.Match[str]) -> Doubt:
    return Doubt("negation_cut", f"the sentence says “{negation[0]}”, which the claim leaves out")


def _negation_outside(setting: Setting) -> Doubt | None:
    """A negation in a clause that the quote cuts into, but not in the quote."""
    start = len(setting.before)
    end = start + len(setting.found.excerpt)
    for clause in _CLAUSE.finditer(setting.sentence):
        if clause.start() < end and clause.end() > start:
            for negation in _NEGATION.finditer(setting.sentence, clause.start(), clause.end()):
                # After an "and", a negation belongs to the next statement.
                is_ours = not re.search(r"\band\b", setting.sentence[end : negation.start()])
                if negation.end() <= start or (negation.start() >= end and is_ours):
                    return _negated(negation)
    return None


def _says_no(text: str) -> bool:
    return bool(_NEGATION.search(text) or _AVOIDANCE.search(text))


def _negation_cut(label: str, setting: Setting, context: str) -> Iterator[Doubt]:
    if outside := _negation_outside(setting):
        yield outside
    elif not _says_no(label):
        claimed = content_words(label)
        for clause in _CLAUSE.findall(strip_markup(setting.found.excerpt)):
            negation = _NEGATION.search(clause)
            # In "Redis is not an option" what is denied stands before the "not".
            if negation and claimed & content_words(_scope(clause, negation)):
                yield _negated(negation)
                return
    elif (added := _PLAIN_NOT.search(label)) and not _says_no(f"{setting.sentence} {context}"):
        yield Doubt("negation_cut", f"the label says “{added[0]}”, and the sentence does not")


def _scope(clause: str, negation: re.Match[str]) -> str:
    head = clause[: negation.end()]
    denies_subject = re.search(r"\b(?:is|are|was|were|be|been)(?:n['’]t| \w+)$", head)
    return clause if denies_subject else clause[negation.end() :]
