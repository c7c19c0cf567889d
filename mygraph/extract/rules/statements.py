"""Find the places where a note states something: by its markers, and else by the classifier."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from mygraph.core.proof.locate import is_long_enough
from mygraph.core.source import Span
from mygraph.core.vocabulary import ASSISTANT, TASK
from mygraph.core.words import content_words, words
from mygraph.extract.rules import labels
from mygraph.extract.rules.classifier import LESSON, NOTHING, Classifier, Scores, trained
from mygraph.extract.rules.draft import MAX_QUOTE, ProposalDraft
from mygraph.extract.rules.features import ALONE, NoteFeatures, combined
from mygraph.extract.rules.markers import bare_marker
from mygraph.extract.rules.outline import ADVICE, HOW_TO, MAX_OPENING, PAGE, RECORD
from mygraph.extract.rules.sentences import UNKNOWN, Sentence, read_sentences
from mygraph.extract.rules.tokens import NAME, tokens_of
from mygraph.extract.rules.word_classes import is_imperative
from mygraph.extract.rules.wording import plainly_stated
from mygraph.sources.cues import is_no_news
from mygraph.sources.document import HEADING, ITEM, PARAGRAPH, Block
from mygraph.sources.reading import SOURCE_CODE

# Chances. Below the first, a sentence is no claim; from the second, its confidence is high.
LIKELY, SURE = 0.5, 0.9
_LIKELY_REMARK, _VERY_LIKELY = 0.6, 0.75
# Under a marker, a sentence is left out only where its score is below this.
_PLAUSIBLE = 0.08
_PLAUSIBLE_REMARK = 0.3
_UNLIKELY = 0.2
_LONGEST_LIST = 15  # lines, of a page that is no more than a list of things to do
_IRREGULAR_PAST = ("bought", "built", "gave", "made", "met", "paid", "ran", "spoke", "wrote")
_COMMITMENTS = ("decision", TASK, "goal")

# A sentence that hands over to the list below it.
_HANDS_OVER = re.compile(
    r"(?:(?<!because)(?<!reasons):|\b(?:to|following)|(?:ed|is|was) (?:that|on))$"
)
_TRAILS_OFF = re.compile(r"(?::|\b(?:of|the|an|and|or|which|that|saying|are|be|to))$")
# A last clause that only the list below it completes.
_UNFINISHED = re.compile(r"; [^;]{1,80}(?::|, we (?:need|want|must))$")
_BOLD_SENTENCE = re.compile(r"\*\*[^*]{25,}?(?:[.!]\*\*|\*\*[.!])")
_QUOTED = re.compile(r"""[*_~]{0,2}(?:["“']|\[[^\]]*\]\([^)]*\)\W*$)""")
_NO_DECISION = re.compile(
    r"^(?:no|not yet|none)\b.{0,20}\b(?:consensus|decision|conclusion|reached)"
    r"|^(?:undecided|deferred|pending|tabled|to be (?:made|decided))\b"
    r"|\b(?:on the agenda|next (?:week's )?meeting)\W*$(?<!by next meeting)",
    re.IGNORECASE,
)
_REPLY = re.compile(
    r"(?:answer|a): (?!\W*(?:tb[adc]|todo|unknown|not sure|no idea|don.t know)\b)\w", re.I
)
_YES_OR_NO = re.compile(r"(?:yes|no)(?: but\b|[,.;:!]| [-–—]|$)", re.IGNORECASE)
_RIDER = re.compile(r"(?:and|but|except|however|otherwise|then|unless)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Statement:
    """A place where a note states something, before it has a label."""

    kind: str
    text: str  # plain, and without its speaker and marker
    span: Span
    sentence: Sentence
    chance: float  # that it is what it is taken for
    is_marked: bool = False  # by its author
    owner: str = ""  # as a table's column gives it

    @property
    def block(self) -> Block:
        return self.sentence.block


class StatementFinder:
    def __init__(self, draft: ProposalDraft, classifier: Classifier) -> None:
        self._draft, self._outline, self._classifier = draft, draft.outline, classifier
        self.sentences = read_sentences(draft)
        self._features = NoteFeatures(draft.outline, self.sentences)
        self._kinds_under: dict[Block, str] = {}
        self._tasks: set[Sentence] = set()
        self.scores: dict[Sentence, Scores] = {}

    def find(self) -> list[Statement]:
        """In the order written. No two share a sentence."""
        found: list[Statement] = []
        for block in self.sentences:
            if self._outline.is_specimen(block) or bare_marker(self._outline.plain(block)):
                continue
            if self._outline.is_cancelled(block):
                continue
            for statement in self._in_block(block):
                if found and statement.span.start < found[-1].span.end:
                    continue
                if found and _is_rider(statement, found[-1]):
                    found[-1] = _joined(found[-1], statement.text, statement.span.end)
                elif (whole := self._completed(statement)) and self._is_usable(whole):
                    found.append(whole)
        self._tasks = {each.sentence for each in found if each.kind == TASK}
        return [
            self._with_enough_words(self._with_its_question(s)) for s in self._still_open(found)
        ]

    def statement(self, sentence: Sentence, kind: str, chance: float) -> Statement:
        return Statement(kind, self.text_of(sentence), sentence.span, sentence, chance)

    def text_of(self, sentence: Sentence) -> str:
        """Plain, and without its speaker and marker."""
        return labels.plain(self._draft.document.text_of(Span(sentence.start, sentence.span.end)))

    def with_others(self, found: list[Statement], more: Iterable[Statement]) -> list[Statement]:
        """In the order written. Where both have a sentence, it is as `more` has it."""
        whole = (self._completed(each, may_lead_in=False) for each in more)
        added = [each for each in whole if each and self._is_usable(each)]
        kept = (
            s for s in found if not any(a.span.start <= s.span.start < a.span.end for a in added)
        )
        return sorted((*kept, *added), key=lambda statement: statement.span)

    def with_antecedent(self, statement: Statement) -> Statement:
        """ "So we dropped it" needs the sentence before it."""
        own = self.sentences.get(statement.block, [])
        earlier = [each for each in own if each.span.end <= statement.span.start]
        if not earlier or not labels.points_outside(statement.text):
            return statement
        if statement.kind == TASK and earlier[-1] in self._tasks:  # or that one would come twice
            return statement
        text = f"{self.text_of(earlier[-1])} {statement.text}"
        span = Span(earlier[-1].span.start, statement.span.end)
        fits = len(text) <= labels.MAX_STATEMENT and span.end - span.start <= MAX_QUOTE
        return replace(statement, text=text, span=span) if fits else statement

    def _in_block(self, block: Block) -> Iterator[Statement]:
        kind = self._draft.document.kind
        # An assistant hands out ideas and next steps by the dozen.
        is_assistant = block.speaker == ASSISTANT
        is_read = not (is_assistant or kind == SOURCE_CODE)
        if is_read and (self._outline.genre != ADVICE or self._speaks_of_writer(block)):
            for sentence, features in self._features.of_block(block):
                self.scores[sentence] = self._classifier.scores(features)
        for sentence in self.sentences[block]:
            found = self._marked(sentence) or self._listed(sentence)
            if not found and is_read and not block.quoted and block.kind != HEADING:
                found = self._worded(sentence)
            if found and (found.kind == "decision" or not is_assistant):
                yield found

    def _speaks_of_writer(self, block: Block) -> bool:
        """The rest of a guide is for its reader, so the classifier need not spend time on it."""
        return any(t.word in ("i", "my") for each in self.sentences[block] for t in each.tokens)

    def _marked(self, sentence: Sentence) -> Statement | None:
        """`Decision: use slate`."""
        if not sentence.marker or self._means_something_else(sentence):
            return None
        found = self._as_marked(sentence, sentence.marker.kind, 1)
        if not found or found.kind != "decision" or not labels.is_mood(found.text):
            return found
        # "Looks good" settles something only as the verdict on a subject.
        subject = self._outline.subject_of(sentence.block)
        text = labels.plain(self._draft.document.text_of(found.span))
        return replace(found, text=text) if subject and not subject.is_title else None

    def _listed(self, sentence: Sentence) -> Statement | None:
        """An entry under `Decisions:`, or one with a checkbox."""
        block, outline = sentence.block, self._outline
        if not sentence.is_first or block.kind == HEADING or _is_only_a_name(sentence):
            return None
        has_box = block.checkbox in (" ", "/", "x", "X") and not outline.is_routine(block)
        kind = TASK if has_box else self._announced(block)
        if not kind or (kind != "question" and outline.is_ticket(block)):
            return None
        # A guide's lists of questions, goals or ideas are there for the reader to pick from.
        lead = outline.plain(block.parent).lower() if block.parent else ""
        if outline.genre == ADVICE and not re.search(r"open|decision|decided|\b(?:i|my)\b", lead):
            return None
        scores, fit = self.scores.get(sentence), 1.0
        # Minutes put remarks in such lists too. Elsewhere an entry counts in any language.
        if scores and kind in _COMMITMENTS and outline.day_of(block):
            fit = sum(scores[each] for each in _COMMITMENTS)
        found = self._as_marked(sentence, kind, min(1, LIKELY + fit)) if fit >= _PLAUSIBLE else None
        if not found or labels.is_mood(found.text):
            return None
        is_open_matter = "?" in found.text or "？" in found.text or re.search("open|unres", lead)
        return found if kind != "question" or is_open_matter else None

    def _announced(self, block: Block) -> str:
        """The kind that a marker above a block gives it."""
        outline, parent = self._outline, block.parent
        before = outline.preceding.get(block)
        if block.kind == PARAGRAPH and before and before.kind == PARAGRAPH:
            is_label = outline.plain(before).endswith(":") and not before.children
            return (is_label and bare_marker(outline.plain(before))) or ""
        if not parent or (
            outline.genre == RECORD and bare_marker(outline.plain(parent)) == "decision"
        ):
            return ""
        if kind := bare_marker(outline.plain(parent)):
            # Under a note's own title, the first paragraph only introduces it.
            is_first = parent.children[0] is block and parent is not outline.title_block
            is_asked = kind == "question" and "?" in outline.plain(block)
            return kind if block.kind == ITEM or is_first or is_asked else ""
        if block.kind != ITEM:
            return ""
        if parent not in self._kinds_under:
            self._kinds_under[parent] = self._kind_handed_down(parent)
        return self._kinds_under[parent]

    def _kind_handed_down(self, parent: Block) -> str:
        """That which a lead-in such as "We agreed to:" gives the list under it."""
        if not (lead := next(iter(self.sentences.get(parent, ())), None)):
            return ""
        if not (_is_only_a_name(lead) or _is_lead_in(self.text_of(lead))):
            return ""
        if lead.marker:
            return lead.marker.kind
        is_settled = plainly_stated(self._outline.plain(parent), is_diary=False) == "decision"
        return "decision" if is_settled else self._announced(parent)

    def _as_marked(self, sentence: Sentence, kind: str, chance: float) -> Statement | None:
        """The sentence, with those after it where it says too little."""
        found = replace(self.statement(sentence, kind, chance), is_marked=True)
        later = (each for each in self.sentences[sentence.block] if each.start > sentence.start)
        for following in later:
            rest = self._draft.document.text_of(Span(found.span.end, sentence.block.end))
            is_unasked = kind == "question" and "?" not in found.text and "?" in rest[:MAX_QUOTE]
            if following.marker or (len(content_words(found.text)) >= 3 and not is_unasked):
                break
            text = f"{found.text} {self.text_of(following)}"
            found = replace(found, text=text, span=Span(found.span.start, following.span.end))
        if not words(found.text) or (_asks(found.text) and kind not in ("question", "idea")):
            return None
        # "Conclusion: Ines to ask the roofer"
        scores = self.scores.get(sentence)
        if not scores or kind not in ("decision", "idea"):
            return found
        is_errand = scores[kind] < _UNLIKELY and scores[kind] + scores[TASK] > SURE
        return replace(found, kind=TASK) if is_errand else found

    def _worded(self, sentence: Sentence) -> Statement | None:
        scores, genre = self.scores.get(sentence), self._outline.genre
        raw = self._draft.document.text_of(Span(sentence.start, sentence.span.end))
        parent = sentence.block.parent
        is_routine = parent and "checklist" in self._outline.plain(parent).lower()
        if _QUOTED.match(raw) or len(raw) > MAX_QUOTE or is_routine:
            return None
        kind = _likeliest(scores) if scores else ""
        chance = self._classifier.chance(kind, scores) if scores else 0
        if chance < _least_chance(sentence, kind):
            kind, chance = self._plain_kind(sentence, raw), LIKELY
        # A record's decisions stand under its heading, and what follows from them is no task.
        if not kind or (genre == RECORD and kind in (*_COMMITMENTS, "question")):
            return None
        found = self.statement(sentence, kind, chance)
        # On an undated page, a bare order is more often a tip than a thing to do.
        is_order = genre == PAGE and is_imperative(found.text) and chance < SURE
        if kind == TASK and is_order and len(self.sentences) > _LONGEST_LIST:
            return None
        # In a guide, an order is advice and "we" is anyone. A how-to's story settles nothing.
        is_settled = kind == "decision" and found.text.startswith("We ") and genre == HOW_TO
        is_own = is_settled or (genre == ADVICE and labels.is_personal(found.text))
        if genre in (ADVICE, HOW_TO) and kind in (*_COMMITMENTS, "question") and not is_own:
            return None
        return None if _asks(found.text) and kind not in ("question", "idea") else found

    def _plain_kind(self, sentence: Sentence, raw: str) -> str:
        if _BOLD_SENTENCE.fullmatch(raw) and _is_maxim(labels.plain(raw)):
            return "idea"
        block = sentence.block
        is_diary = block.kind == PARAGRAPH and not sentence.speaker
        kind = plainly_stated(" ".join(raw.split()), is_diary=is_diary)
        is_answered = kind == "question" and _asks(raw) and sentence.span.end < block.end
        return "" if is_answered else kind or ""

    def _means_something_else(self, sentence: Sentence) -> bool:
        """A screen has a resolution, a fault gets resolved, and an essay has a conclusion."""
        document, start = self._draft.document, sentence.span.start
        text = labels.plain(document.text_of(sentence.span)).lower()
        if text.startswith("conclusion") and not document.date:
            earlier = document.text_of(Span(max(start - 300, 0), start))
            return bool(re.search(r"\d\. [\w ]+:.*\n *\d+\. $", earlier))
        has_verb = any(token.role in ("BE", "WILL", "should", "MAY") for token in sentence.tokens)
        return bool(
            re.match(r"resolution: \d", text)
            or (re.match(r"resolved: (?:the|an?) ", text) and not has_verb)
        )

    def _completed(self, statement: Statement, *, may_lead_in: bool = True) -> Statement | None:
        """With the list that finishes its sentence. None if the list itself holds the claims."""
        block, text = statement.block, _UNFINISHED.sub("", statement.text)
        if statement.span.end < block.end or not block.children:
            return replace(statement, text=text)
        if may_lead_in and _is_lead_in(text):
            return None
        found = replace(statement, text=text)
        for child in block.children if _TRAILS_OFF.search(text) else ():
            entry = self._outline.plain(child)
            is_full = found.text != text and len(found.text + entry) > labels.MAX_STATEMENT - 2
            if child.kind != ITEM or is_full or child.end - found.span.start > MAX_OPENING:
                break
            found = _joined(found, entry, child.end, " " if found.text == text else "; ")
        return found

    def _is_usable(self, statement: Statement) -> bool:
        raw, text = self._draft.document.text_of(statement.span), statement.text
        is_struck = raw.lstrip("*_[").startswith("~~") or raw.rstrip(".*_").endswith("~~")
        is_deferral = statement.kind == "decision" and _NO_DECISION.search(text)
        return not (
            is_struck
            or is_deferral
            or (statement.kind == TASK and _is_report(statement.sentence))
            or is_no_news(text)
            or len(raw) > MAX_OPENING
            or labels.is_placeholder(raw)
            or labels.is_placeholder(text)
            or _TRAILS_OFF.search(text.rstrip(":"))
            or (statement.sentence.speaker == UNKNOWN and not statement.is_marked)
            or (statement.kind == "question" and len(text) > labels.MAX_STATEMENT)
        )

    def _still_open(self, found: Sequence[Statement]) -> Iterator[Statement]:
        """Without the questions that get a reply, or that their item goes on to decide."""
        item_of = self._outline.item_of
        last_decision = {id(item_of(s.block)): s for s in found if s.kind == "decision"}
        for statement in found:
            if statement.kind == "question":
                decision = last_decision.get(id(item_of(statement.block)))
                if (decision and self._settles(decision, statement)) or self._has_reply(statement):
                    continue
            yield statement

    def _settles(self, decision: Statement, question: Statement) -> bool:
        """Both are of one item. Under a note's own title, the next line may be about anything."""
        outline, item = self._outline, self._outline.item_of(question.block)
        if not item or not item.head or decision.span.start <= question.span.start:
            return False
        return outline.subject_of(decision.block) not in (None, outline.title)

    def _has_reply(self, question: Statement) -> bool:
        """Whether "Answer: ..." comes next, or a plain yes or no stands right below."""
        block = question.block
        after = self._outline.following.get(block)
        reply = next(iter(self.sentences.get(after, ())), None) if after else None
        if not after or not reply or _asks(self._outline.plain(after)):
            return False
        is_turn = reply.speaker not in ("", question.sentence.speaker) and question.sentence.speaker
        is_below = after.parent is block and len(block.children) == 1
        return bool(
            _REPLY.match(self._outline.plain(after))
            or (is_turn and not question.is_marked)
            or (is_below and _YES_OR_NO.match(self.text_of(reply)))
        )

    def _with_its_question(self, statement: Statement) -> Statement:
        """ "No, but keep the glass" answers whatever was asked just before."""
        if statement.kind != "decision" or not _YES_OR_NO.match(statement.text):
            return statement
        block = statement.block
        if block.parent and bare_marker(self._outline.plain(block.parent)):
            block = block.parent
        for near in (self._outline.preceding.get(block), block.parent):
            for sentence in self.sentences.get(near, [])[-1:] if near else ():
                asked = self.text_of(sentence)
                if asked.endswith("?") and len(asked) <= labels.MAX_SUBJECT:
                    return replace(statement, text=f"{asked} {labels.statement(statement.text)}")
        return statement

    def _with_enough_words(self, statement: Statement) -> Statement:
        """ "Ship it" is too short to be a quote, so the quote starts on the line above it."""
        span, block, preceding = statement.span, statement.block, self._outline.preceding
        raw = self._draft.document.text_of(span)
        # A task is known by its own words, so that ticking or forgetting the next leaves it be.
        if statement.kind == TASK and words(raw) == words(statement.text):
            return statement
        while not is_long_enough(self._draft.document.text_of(span)) and block in preceding:
            block = preceding[block]
            if span.end - block.start > MAX_OPENING:
                break
            span = Span(min(block.start, span.start), span.end)
        return replace(statement, span=span)


def kind_of(text: str) -> str | None:
    """What a remark is, going by its wording alone. It is known to be worth keeping."""
    tokens = tokens_of(text, lambda _: False)
    if (cued := plainly_stated(text, is_diary=True)) or not tokens:
        return cued
    scores = trained().scores(combined(tokens, ALONE))
    kind = _likeliest(scores)
    return kind if scores[kind] >= _PLAUSIBLE_REMARK and kind != "question" else None


def _least_chance(sentence: Sentence, kind: str) -> float:
    """A missed decision or task costs more than a wrong one. Not so a passing idea."""
    is_opinion = any(token.role == "HEDGE" for token in sentence.tokens[:5])
    if is_opinion or (sentence.speaker and kind == "decision"):
        return _VERY_LIKELY
    return LIKELY if kind in ("decision", TASK) else _LIKELY_REMARK


def _likeliest(scores: Scores) -> str:
    return max((kind for kind in scores if kind not in (NOTHING, LESSON)), key=scores.__getitem__)


def _asks(text: str) -> bool:
    return text.rstrip(')"”').endswith(("?", "？"))


def _is_lead_in(text: str) -> bool:
    """Whether the list below holds the claims. After a long lead it holds only their details."""
    # "Resolved: (Ines)" only says who will see to what stands below.
    if text.startswith("(") and text.endswith(")"):
        return True
    is_short = len(content_words(text)) < 4
    return bool(_HANDS_OVER.search(text)) and (is_short or not text.endswith(":") or " to:" in text)


def _is_only_a_name(sentence: Sentence) -> bool:
    """As where action items are listed by owner."""
    return {token.word for token in sentence.tokens} - {":"} == {NAME}


def _is_report(sentence: Sentence) -> bool:
    """ "@ana opened the issues" leaves nothing to do. "Ana promised to open them" does."""
    tokens = sentence.tokens
    if sentence.block.checkbox or tokens[0].word not in (NAME, "i", "we"):
        return False
    verb = next((t for t in tokens[1:] if t.role not in (NAME, "AND", "HAVE", "LY", "also")), None)
    is_past = verb and verb.role in ("ED", "DONE") and not verb.word.endswith(("eed", "embed"))
    is_past = is_past or (verb and verb.word in _IRREGULAR_PAST)
    looks_ahead = any(
        one.role in ("WILL", "NEED", "should") or (one.word == "to" and two.role in ("VERB", "BE"))
        for one, two in pairwise(tokens)
    )
    return bool(is_past) and not looks_ahead


def _is_rider(statement: Statement, last: Statement) -> bool:
    """ "But only under a flag" means nothing without the entry before it."""
    is_next = statement.block.parent is last.block.parent and statement.is_marked and last.is_marked
    is_near = statement.span.end - last.span.start <= MAX_QUOTE
    are_decisions = statement.kind == last.kind == "decision"
    return bool(is_next and is_near and are_decisions and _RIDER.match(statement.text))


def _joined(statement: Statement, more: str, end: int, joint: str = "; ") -> Statement:
    text = statement.text.rstrip(".,; ") + joint + more
    return replace(statement, text=text, span=Span(statement.span.start, end))


def _is_maxim(text: str) -> bool:
    """Whether bold text is a whole thought, rather than a title or a term that is being defined."""
    parts = text.split()
    is_title_case = sum(part[0].isupper() for part in parts) * 2 > len(parts)
    return len(parts) >= 5 and not is_title_case and text.count(",") < 2
