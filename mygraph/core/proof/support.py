"""A real quote does not prove its claim. These checks say where it may fall short.

They go by words, so they err towards a warning.
"""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from mygraph.core.candidates import Doubt
from mygraph.core.patterns import regex
from mygraph.core.printing import one_line
from mygraph.core.proof.locate import (
    REACH,
    LocatedQuote,
    Locator,
    is_long_enough,
    names_any,
    speaker_of,
)
from mygraph.core.proof.normalise import fold, strip_markup
from mygraph.core.records import Node
from mygraph.core.vocabulary import ASSISTANT, ENDINGS, NAME_TYPES, PASTED
from mygraph.core.words import content_words, words

_HEDGE = regex(
    r"\b(?:maybe|perhaps|probably|possibly|presumably|apparently|might|(?-i:may)|seems?"
    r"|could(?! finally| not)|(?<!more )(?<!less )(?:un)?likely"
    r"|tentative(?:ly)?|not sure|unsure|thinks"
    r"|i (?:guess|think|suppose|suspect|wonder)|(?:are|is|am|['’]re|['’]m) (?:still )?considering"
    r"|thinking (?:about|of)|leaning)\b|可能|也许|或许|かもしれ",
    re.IGNORECASE,
)
# These hedge only what follows them.
_PROPOSING = regex(
    r"\b(?:whether|(?:see|check|ask\w*(?: \S+)?) if|suggests?|proposes?|consider"
    r"|(?:suggested|proposed)(?= (?:that|to|we)\b))\b",
    re.IGNORECASE,
)
# A label can leave a matter open in more ways than a sentence can be safely read as doing so.
_LEFT_OPEN = regex(
    r"\b(?:ideas?|options?|possible|possibility|potential(?:ly)?|proposals?|proposed|suggest\w*"
    r"|asks|asked)\b|\?",
    re.IGNORECASE,
)
_ASSENT = regex(
    r"\b(?:no (?:objections?|concerns)|agreed?|approved|accepted|consensus|unanimous(?:ly)?"
    r"|sounds good|go ahead|let['’]s do (?:it|this|that))\b",
    re.IGNORECASE,
)
_CONDITION = regex(r"^\W*(if|unless|assuming|provided)\b", re.IGNORECASE)
_SETTLED = ("decision", "goal", "preference")  # however openly the label is worded
_NEARBY = 3  # passages before a quote's own
_SAME_ROOT = 5  # letters, as in "resolved" and "resolution"
# These say only that two things come up together, which a "not" or a "maybe" leaves true.
_LOOSE_RELATIONS = ("RELATES_TO", "ABOUT", "REFERENCES", "CHALLENGES", "INVOLVES", "MADE_AT")
_SENDER = regex(r"^From: .*", re.MULTILINE)
_INITIALS = regex(r"\b[A-Za-z][A-Z]{1,3}\b")
# A line such as "Ana:", under which her turn or her list follows.
_LEAD_IN = regex(r"^.{1,80}:[*_ ]*$", re.MULTILINE)

_TOKEN = regex(r"[0-9A-Za-z_]+(?:[.,][0-9]+)*")
_IDENTIFIER = regex(r"\d|[A-Za-z]_[A-Za-z]|^[a-z]{2,}[A-Z]")
_ISO_DATE = regex(r"\d{4}[-./](0?[1-9]|1[0-2])[-./]\d")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September"),
    *("October", "November", "December"),
)
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_CALENDAR = {*_MONTHS, *_DAYS} - {"May"}
_IN_FULL = {form: name for name in map(str.lower, _CALENDAR) for form in (f"{name}s", name[:3])}
_NUMBER_WORDS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve"),
)
_CAPITALISED = regex(r"(?<=[^\s.!?:;\"“(—–-] )[A-Z][A-Za-z]{2,}\b(?!['’])")

_NEGATION = regex(
    r"\b(?:not(?! only| just)|no(?! doubt| wonder| problem)|never|cannot|neither|nor|nobody|nothing"
    r"|none|\w+n['’]t|(?:decided|voted|argued|advised?) against|ruled? out|reject(?:ed|s)?"
    r"|refus(?:ed?|es)|declin(?:ed?|es) to|nicht|keine?[mnrs]?|nie|pas|jamais|nunca|não|не|нет)\b"
    r"|不(?![过過仅僅错錯同])|没|沒|ない|ません",
    re.IGNORECASE,
)
# What follows these is what was not done, up to the next preposition.
_PASSED_OVER = regex(
    r"\b(instead of|rather than|without|stopped|gave up(?: on)?|abandoned"
    r"|(?:moved?|switch(?:ed)?) away from)"
    r" ((?:(?! (?:for|in|on|at|to|as|with|and|because)\b)[^,.;:()]){1,40})",
    re.IGNORECASE,
)
_REFUSING_HEADING = regex(
    r"(?:\w+ ){0,3}(?:rejected|discarded|ruled out|(?:non|anti)-goals?|out of scope"
    r"|(?:will not|won['’]t|not to|do not|don['’]t) do|not doing)(?: \w+){0,2}:?",
    re.IGNORECASE,
)
# A label can say "no" in more ways than a sentence can be safely read as saying it.
_AVOIDANCE = regex(
    r"\b(?:(?:avoid|without|against|instead of|rather than|stop|drop|skip|lack|fail|abandon|cancel"
    r"|postpone|defer|remov|replac|dislik|exclud|unable|unknown|unclear|missing|away from|gave up"
    r")\w{0,4}|over|ban(?:s|ned)?|non)\b",
    re.IGNORECASE,
)
_PLAIN_NOT = regex(r"\b(?:not(?! only| just)|never|no longer|cannot|\w+n['’]t)\b", re.IGNORECASE)
_CLAUSE = regex(
    r"(?:(?!\b(?:but|because|since|so|although|though|while|whereas)\b|\s[-–—]+\s)[^,;:()，；、])+",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Surroundings:
    """A located quote with its sentence, passage and headings."""

    found: LocatedQuote
    before: str  # the sentence up to the quote
    after: str
    passage: str
    title: str  # the note's file name
    headings: tuple[str, ...]
    is_struck: bool
    note: Locator

    @property
    def sentence(self) -> str:
        return self.before + self.found.excerpt + self.after

    @property
    def above(self) -> str:
        return "\n".join((self.title, *self.headings))

    @cached_property
    def nearby(self) -> str:
        """Its passage, and the few before it that stand under the same heading or list item."""
        source, start, depth = self.note.source, self.found.proof.start, len(self.headings)
        own = bisect_right(source.passages, start, key=lambda passage: passage.start) - 1
        lines = [self.passage]
        for passage in reversed(source.passages[max(own - _NEARBY, 0) : max(own, 0)]):
            if not depth or passage.headings[:depth] != self.headings:
                break
            lines.append(source.text[max(passage.start, passage.end - REACH) : passage.end])
        return "\n".join(lines)


def surroundings_of(found: LocatedQuote, note: Locator, title: str) -> Surroundings:
    source, start, end = note.source, found.proof.start, found.proof.end
    first, last = source.passage_at(start), source.passage_at(end - 1)
    low, high = max(first.start, start - REACH), min(last.end, end + REACH)
    before = source.text[max(note.sentence_at(start).start, low) : start]
    after = source.text[end : min(note.sentence_at(end - 1).end, high)]
    passage = source.text[min(low, start) : max(high, end)]
    opens_struck = found.excerpt.startswith("~~") and found.excerpt.rstrip(".").endswith("~~")
    is_struck = opens_struck or source.text.count("~~", low, start) % 2 == 1
    return Surroundings(found, before, after, passage, title, first.headings, is_struck, note)


def doubt_node(node: Node, around: Surroundings) -> list[Doubt]:
    """Why a quote may not bear out a node. Pass only aliases that can be trusted."""
    doubts = [*_unsupported_detail(node, around), *_unrelated(node, around)]
    # A name is the same name wherever it stands.
    is_the_name = node.type in NAME_TYPES and not is_long_enough(around.found.excerpt)
    doubts += [d for d in _place(around) if not (is_the_name and d.reason == "ambiguous")]
    if node.type not in (*NAME_TYPES, "question"):
        # Striking a task out is one way to finish it.
        setting = replace(around, is_struck=False) if node.is_done else around
        is_open = node.type not in _SETTLED and _leaves_open(node.label)
        doubts += _weakened(node.label, setting, is_open=is_open)
        doubts += _misattributed(node.label, around)
    return doubts


def doubt_owner(names: Sequence[str], around: Surroundings) -> Iterator[Doubt]:
    """`names` are the owner's name and then its aliases. Any part will do, or initials."""
    source, proof = around.note.source, around.found.proof
    low = max(proof.start - REACH, 0)
    opening = source.text[max(source.passage_at(proof.start).start, low) : proof.start]
    lead_ins = _LEAD_IN.findall(source.text, low, proof.start)
    senders = _SENDER.findall(source.text, low, proof.start)
    near = (opening, around.sentence, around.above, proof.speaker, *lead_ins[-1:], *senders[-1:])
    said = "\n".join(near)
    parts = {word for name in names for word in words(unaccented(name)) if len(word) > 1}
    initials = {"".join(word[0] for word in words(name)) for name in names if " " in name}
    initials |= {each[0] + each[-1] for each in initials if each}
    is_abbreviated = not initials.isdisjoint(map(str.lower, _INITIALS.findall(said)))
    if parts.isdisjoint(words(unaccented(said))) and not (is_abbreviated or names_any(said, names)):
        yield Doubt("unsupported_detail", f"the sentence does not name {names[0]} as its owner")


def unaccented(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))


def doubt_ending(state: str, note: Locator) -> Iterator[Doubt]:
    """An ending retires a decision, so "we rejected Redis" must not pass for a record's status."""
    if state in ENDINGS and not re.search(
        rf"(?m)(?:^|status)\W{{0,20}}{state[:5]}", note.casefolded
    ):
        yield Doubt("unsupported_detail", f"the note does not give its status as {state}")


def doubt_relation(edge_type: str, ends: Sequence[Node], around: Surroundings) -> list[Doubt]:
    """The reasons why a quote may not bear out a link between `ends`."""
    doubts = list(_place(around))
    nearest_first = around.found.excerpt, f"{around.passage}\n{around.above}"
    if not any(_shares_words(text, end) for text in nearest_first for end in ends):
        doubts.append(
            Doubt("unrelated", "the passage and its headings name neither of the two linked things")
        )
    elif edge_type not in _LOOSE_RELATIONS and not is_long_enough(around.found.excerpt):
        doubts.append(
            Doubt("unrelated", "the quote does no more than name one of the two linked things")
        )
    if edge_type not in _LOOSE_RELATIONS:
        doubts += _weakened(" ".join(end.label for end in ends), around)
    elif word := cut_off(around):
        doubts.append(Doubt("negation_cut", f"the quote leaves out the sentence's “{word}”"))
    return doubts


def is_enough(excerpt: str, nodes: Sequence[Node]) -> bool:
    """Whether a quote is long enough, or names one of `nodes`."""
    aliases = [a for node in nodes if node.type in NAME_TYPES for a in node.aliases]
    names = [
        *(node.label for node in nodes),
        *map(_file_name, nodes),
        *filter(content_words, aliases),
    ]
    return is_long_enough(excerpt) or names_any(excerpt, names)


def _file_name(node: Node) -> str:
    """Where two notes have one name, a topic's label has its note's folder in front."""
    return (node.type in NAME_TYPES and node.label.rpartition("/")[2].strip()) or node.label


def _place(around: Surroundings) -> Iterator[Doubt]:
    if around.found.proof.speaker == ASSISTANT:
        yield Doubt("assistant_said", "an assistant said this, not the user")
    if around.found.proof.speaker == PASTED:
        yield Doubt("pasted", "the user pasted this, and may not have written it")
    if around.found.ambiguous:
        yield Doubt("ambiguous", "the quote is in the note several times; the first is cited")


def _shares_words(text: str, node: Node) -> bool:
    names = (node.label, *node.aliases) if node.type in NAME_TYPES else (node.label,)
    said, claimed = (content_words(unaccented(each)) for each in (text, " ".join(names)))
    return bool(said & claimed) or names_any(text, names)


def _bears_on(node: Node, around: Surroundings) -> bool:
    excerpt = around.found.excerpt
    if (is_shared := _shares_words(excerpt, node)) or node.type in NAME_TYPES:
        return is_shared
    if _roots(node.label) & _roots(excerpt):
        return True
    # "No objections" says what its item proposed.
    claimed = content_words(node.label)
    proposed = content_words(f"{around.above}\n{around.nearby}")
    is_assent = _ASSENT.search(excerpt) and not says_no(_ASSENT.sub("", around.sentence))
    return bool(is_assent) and 2 * len(claimed & proposed) > len(claimed)


def _roots(text: str) -> set[str]:
    return {word[:_SAME_ROOT] for word in content_words(text) if len(word) >= _SAME_ROOT}


def _misattributed(claim: str, around: Surroundings) -> Iterator[Doubt]:
    """A true statement, put under another item of the note or into another speaker's mouth."""
    claimed, said = content_words(claim), content_words(around.sentence)
    if not (added := claimed - said - content_words(around.above)):
        return
    note, first = around.note, "".join(words(claim)[:1])
    is_named = first in words(f"{around.passage}\n{around.above}")
    if first in note.speakers and speaker_of(around.passage) in note.speakers and not is_named:
        yield Doubt(
            "unsupported_detail", "the claim names one speaker, and the quote is from another"
        )
    names_its_own = (claimed - said) & content_words(" ".join(around.headings[-1:]))
    if not names_its_own:
        foreign = added - content_words(around.nearby)
        others = Counter(each for word in foreign for each in note.subjects.get(word, ()))
        for subject, shared in others.most_common(1):
            if shared >= max(2, len(foreign) / 2):
                yield Doubt("unrelated", f"the quote is not under “{one_line(subject, 60)}”")


def _unrelated(node: Node, around: Surroundings) -> Iterator[Doubt]:
    # A note is about what its file is called, though its text may never repeat the name.
    is_the_note = node.type in NAME_TYPES and {*words(_file_name(node))} <= {*words(around.title)}
    body = content_words(node.body)
    if not (is_the_note or _bears_on(node, around)):
        yield Doubt("unrelated", "the claim and its quote have no word in common")
    elif len(body) >= 5 and len(body & around.note.vocabulary) * 5 < len(body):
        yield Doubt("unrelated", "the claim's details use almost no words from the note")


def _unsupported_detail(node: Node, around: Surroundings) -> Iterator[Doubt]:
    # A ticket that is quoted by its number, under a new title, need not repeat the old one.
    aliases = map(words, node.aliases if node.type in NAME_TYPES else ())
    is_aliased = any(alias and {*alias} <= {*words(around.found.excerpt)} for alias in aliases)
    is_aliased |= node.label != _file_name(node) == around.title
    missing = missing_details(node.body if is_aliased else f"{node.label} {node.body}", around)
    if node.type not in NAME_TYPES:
        missing += missing_names(node.label, around)
    if missing:
        yield Doubt("unsupported_detail", f"the sentence does not say {', '.join(missing[:5])}")


def _weakened(claim: str, around: Surroundings, *, is_open: bool = False) -> Iterator[Doubt]:
    if how := denial(claim, around):
        yield Doubt("negation_cut", how)
    if is_open:
        return
    sentence = strip_markup(around.sentence)
    condition = _CONDITION.match(sentence)
    if hedge := _hedge(claim, sentence):
        yield Doubt("hedged", f"the sentence says “{hedge}”")
    elif sentence.rstrip("\"'”’) ").endswith(("?", "？")):
        yield Doubt("hedged", "the sentence asks; it does not state")
    elif condition and {"if", "when", "once", condition[1].lower()}.isdisjoint(words(claim)):
        yield Doubt("hedged", "the sentence sets a condition, which the claim leaves out")


def _leaves_open(claim: str) -> bool:
    return any(pattern.search(claim) for pattern in (_HEDGE, _PROPOSING, _LEFT_OPEN))


def _hedge(claim: str, sentence: str) -> str | None:
    claimed = content_words(claim)
    for hedge in _HEDGE.finditer(sentence):
        # In "We ship today; maybe it helps sales" the shipping is certain.
        earlier = " ".join(_CLAUSE.findall(sentence, 0, hedge.end())[:-1])
        rest = content_words(sentence[hedge.end() :])
        if not (claimed & content_words(earlier) and len(rest) >= 2 and claimed.isdisjoint(rest)):
            return hedge[0]
    proposing = _PROPOSING.search(sentence)
    if proposing and not _leaves_open(claim) and not _ASSENT.search(sentence):
        before, after = map(content_words, sentence.split(proposing[0], 1))
        return proposing[0] if len(claimed & after) > len(claimed & before) else None
    return None


# The numbers, dates, identifiers and names in a claim that its source does not give.


def missing_details(claim: str, around: Surroundings) -> list[str]:
    """What is not in the quote's sentence, the headings above it or the lines that lead to it."""
    wanted = _details(claim)
    # The quote alone mostly settles it, and may be one of thousands in its sentence.
    if not wanted or {*wanted} <= {*_TOKEN.findall(around.found.excerpt)}:
        return []
    given = _given(f"{around.sentence}\n{around.above}")
    missing = [token for token in wanted if _canonical(token) not in given]
    # Where the sentence has a figure that the claim leaves out, another line's may stand in for it.
    if missing and {*map(_canonical, _details(strip_markup(around.sentence)))} <= _given(claim):
        given = _given(around.nearby)
    return [token for token in missing if _canonical(token) not in given]


def _details(text: str) -> list[str]:
    return [token for token in dict.fromkeys(_TOKEN.findall(text)) if _is_detail(token)]


def _given(raw: str) -> set[str]:
    said = fold(f"{raw}\n{strip_markup(raw)}").text
    given = {_canonical(token) for token in _TOKEN.findall(said)}
    given |= {part for token in given for part in re.findall(r"^[\d.]+|(?<=^v)[\d.]+", token)}
    given |= {token[: cut.start()] for token in given for cut in re.finditer("_", token)}
    return given | {_canonical(_MONTHS[int(month) - 1]) for month in _ISO_DATE.findall(said)}


def missing_names(claim: str, around: Surroundings) -> list[str]:
    """Capitalised words that are nowhere in the note. A name may come from any part of it."""
    names = _CAPITALISED.findall(claim)
    is_title_case = len(claim.split()) > 3 and len(names) * 2 >= len(claim.split())
    near = content_words(f"{around.sentence}\n{around.above}") if names else set()
    return [
        name
        for name in dict.fromkeys(names)
        if not (is_title_case and name.istitle()) and name not in _CALENDAR
        if not (content_words(name) <= near or content_words(name) <= around.note.vocabulary)
    ]


def _is_detail(token: str) -> bool:
    return (
        bool(_IDENTIFIER.search(token)) or token in _CALENDAR or token.lower() in _NUMBER_WORDS[2:]
    )


def _canonical(token: str) -> str:
    """One spelling for 40k and 40,000; for 04, 4th and four; for Fridays and Friday."""
    token = token.lower().replace(",", "").strip("_")
    if token in _NUMBER_WORDS:
        return str(_NUMBER_WORDS.index(token))
    if number := re.fullmatch(r"0*(\d+)(k|st|nd|rd|th)?", token):
        return number[1] + ("000" if number[2] == "k" else "")
    return _IN_FULL.get(token, token)


# Whether the source denies what a claim asserts.


def denial(claim: str, around: Surroundings) -> str | None:
    """How the source denies `claim`, in words for the owner; None if it does not."""
    if around.is_struck:
        return "the quote is struck out"
    if word := cut_off(around) or (not says_no(claim) and _left_out(claim, around)):
        return f"the note says “{word}”, which the claim leaves out"
    added = _PLAIN_NOT.search(claim)
    if added and not says_no(f"{around.sentence} {around.above}"):
        return f"the claim says “{added[0]}”, and the sentence does not"
    return None


def cut_off(around: Surroundings) -> str | None:
    """A negation in a clause that the quote cuts into, but not in the quote."""
    sentence, start = around.sentence, len(around.before)
    end = start + len(around.found.excerpt)
    for clause in _CLAUSE.finditer(sentence) if _NEGATION.search(sentence) else ():
        if clause.start() < end and clause.end() > start:
            for negation in _NEGATION.finditer(sentence, clause.start(), clause.end()):
                # After an "and", a negation belongs to the next statement.
                is_ours = not re.search(r"\band\b", sentence[end : negation.start()])
                if negation.end() <= start or (negation.start() >= end and is_ours):
                    return negation[0]
    return None


def says_no(text: str) -> bool:
    """Whether the text has a word of negation or avoidance."""
    return bool(_NEGATION.search(text) or _AVOIDANCE.search(text))


def _left_out(claim: str, around: Surroundings) -> str | None:
    claimed = content_words(claim)
    clauses = _CLAUSE.findall(strip_markup(around.found.excerpt))
    affirmed = (content_words(clause) for clause in clauses if not _NEGATION.search(clause))
    has_own_clause = any(len(said) >= 2 and said <= claimed for said in affirmed)
    for clause in clauses:
        if (negation := _NEGATION.search(clause)) and claimed & _scope(clause, negation):
            # "Don't weaken the lint, keep it an error" does not deny "Keep the lint an error".
            denied = next(filter(None, map(content_words, clause[negation.end() :].split())), None)
            if not (has_own_clause and denied and denied.isdisjoint(claimed)):
                return negation[0]
    for passed in _PASSED_OVER.finditer(strip_markup(around.sentence)):
        if (thing := content_words(passed[2]) - content_words("use using")) and thing <= claimed:
            return passed[1]
    return next(filter(_REFUSING_HEADING.fullmatch, around.headings[-1:]), None)


def _scope(clause: str, negation: re.Match[str]) -> set[str]:
    # In "Redis is not an option" what is denied stands before the "not".
    head = clause[: negation.end()]
    denies_subject = re.search(r"\b(?:is|are|was|were|be|been)(?:n['’]t| \w+)$", head)
    return content_words(clause if denies_subject else clause[negation.end() :])
