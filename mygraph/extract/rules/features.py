"""What the classifier knows of a sentence: its wording, its line, and the lines around it.

Any change here needs the weights trained again: see training/README.md.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise

from mygraph.core.words import content_words
from mygraph.extract.rules.markers import bare_marker
from mygraph.extract.rules.outline import HOW_TO, Outline
from mygraph.extract.rules.sentences import Sentence
from mygraph.extract.rules.tokens import Token
from mygraph.sources.document import CODE, HEADING, Block

_CLAUSE = r"(?:^|(?::|<arrow>|<dash>|,|\(|AND|SO) )"
_AND_OTHERS = r"(?: (?:AND |, )?(?:<name>|CAPITAL))*"
_ANY_NAME = r"(?:<name>|CAPITAL|WORD)"
_INTENDS = r"(?:WILL|(?:BE going|UNDERTOOK|WANT) to)"
_FILLERS = r"(?:(?:SO|AND|please|also|still|LY|,|<arrow>|<dash>) )*"
# Turns of phrase, over the roles of the tokens. None decides alone: each has its weights.
_PHRASES = {
    "name to": rf"{_CLAUSE}(?:<name>|SOMEONE|GROUP){_AND_OTHERS} to (?!THE|<|CAPITAL|IT|OUR)",
    "word to": rf"(?:^|(?::|<arrow>|<dash>) ){_ANY_NAME}{_AND_OTHERS} to (?:LY )?VERB\b",
    "name will": rf"(?:<name>|\bi|SOMEONE) (?:also |SO )?{_INTENDS} (?!BE)",
    "we will": r"(?:\bwe|GROUP) (?:also |SO |LY )?(?:WILL|BE (?:NOT )?going to) ",
    "will": rf"{_CLAUSE}(?:WILL|going to) (?:LY |also )?VERB\b",
    "will be": r"WILL BE (?:ED|DONE|SETTLED)",
    "to be": r"to BE (?:ED|DONE|SETTLED|VERB|TALK)",
    "thing to": r"(?:WORD|CAPITAL|VERB) to VERB(?:$| [:(,])",
    "order": rf"^{_FILLERS}VERB (?!(?:\S+ ){{0,3}}(?:BE|WAS|HAVE|WILL|MAY)\b|ED|DONE|to |:|VERBS)",
    "order the": rf"^{_FILLERS}VERB (?:THE|IT|OUR|<name>|up|out)",
    "later order": r"(?::|<arrow>|<dash>|SO|please) VERB (?:THE|IT|OUR|<name>|up|out|IN|WORD)",
    "need": rf"{_CLAUSE}(?:(?:we|i|still|also|SOMEONE|<name>|WILL) )*(?:NEED|HAVE) (?:to )?VERB\b",
    "should": r"(?:^|: |SO )(?:we|i|<name>) should (?:VERB|WORD)",
    "let's": r"let's",
    "can": rf"{_CLAUSE}(?:i|<name>) (?:MAY|BE YES to) (?:also |LY )?VERB\b",
    "please": r"please VERB\b|MAY you (?:please )?VERB\b",
    "must be": r"(?:NEED to|NEED|should) (?:also |NOT )?BE (?:ED|DONE)",
    "was settled": r"(?:WAS|HAVE) (?:also |LY |THE )?SETTLED",
    "has action": r"(?:<name>|\bi) (?:\S+ ){1,3}TODO to|UNDERTOOK (?:<name> )?to",
    "it will": r"(?:IT|you|WH|WORD|VERBS) WILL (?!BE ED)",
    "supposes": r"^(?:\S+ ){0,2}(?:IF|WH)\b",
    "settled": r"(?:^|: |, |(?:we|\bi|GROUP|WAS|AND|SO|HAVE|<name>) (?:LY |THE )?)SETTLED",
    "settled to": r"(?:SETTLED|OUTCOME)(?: BE| WAS| LY)? (?:to|IT|IN|NOT|:)",
    "unsettled": r"(?:IF|NOT|NEED|WH|MAY|should)(?: \S+){0,3} (?:SETTLED|OUTCOME)",
    "todo": r"^(?:(?:\S+ ){0,2}TODO|next (?:\S+ )?:)",
    "want": r"(?:^|\bi |\bwe )(?:MAY |LY |also )?(?:WANT|LIKE|WORD) to VERB",
    "describes": r"^(?:(?!to |WILL |should |NEED )\S+ ){1,6}?(?:BE|WAS|HAVE) (?!going|SETTLED|to )",
    "reports": r"^(?:(?:we|i|<name>|HAVE) )*(?:ED|DONE|WAS|TALK)",
    "hedged": r"^(?:\S+ ){0,5}(?:HEDGE|MAY)",
    "asks": r"\?$",
    "leads in": r":$",
    "title": r"^<(?:link|quote|ticket|url)>",
}
_PATTERNS = {name: re.compile(pattern) for name, pattern in _PHRASES.items()}
# What a short line says of the list under it.
_ANNOUNCES = {
    "plans": re.compile(r"TODO|next|GOAL|WANT|WILL|NEED|should|^(?:IT )?SOON"),
    "outcome": re.compile(r"SETTLED|OUTCOME"),
    "options": re.compile(r"OPTION|PROPOSE"),
    "past": re.compile(r"DONE|PAST|WAS|ED"),
    "agenda": re.compile(r"DEFER|TALK"),
}
_CLAUSE_OPENERS = ("^", ":", ",", "(", "<arrow>", "<dash>", "SO")
_SHORT_LINE = 12  # tokens
_SIBLINGS = 30
# The setting of a sentence that has no note around it.
ALONE = ("genre:page", "kind:paragraph", "children:0", "depth:0", "place:True-True")


def wording_features(tokens: Sequence[Token]) -> set[str]:
    """Those that the sentence has wherever it stands."""
    words = ["^", *(token.word for token in tokens), "$"]
    roles = ["^", *(token.role for token in tokens), "$"]
    shape = " ".join(roles[1:-1])
    phrases = [name for name, pattern in _PATTERNS.items() if pattern.search(shape)]
    found = {f"word:{word}" for word in words[1:-1]}
    found.update([f"words:{one} {two}" for one, two in pairwise(words)])
    found.update([f"role:{role}" for role in {*roles[1:-1]}])
    found.update([f"roles:{one} {two}" for one, two in {*pairwise(roles)}])
    for one, two, three in zip(roles, roles[1:], roles[2:], strict=False):
        if one in _CLAUSE_OPENERS:
            found.update((f"opens:{two}", f"opens:{two} {three}"))
    found.update([f"early:{role}" for role in roles[1:4]])
    found.update([f"phrase:{name}" for name in phrases])
    found.update([f"phrases:{one}+{two}" for one, two in combinations(phrases, 2)])
    found.add(f"length:{min(len(tokens).bit_length(), 6)}")
    return found


def combined(sentence: Sequence[Token], setting: Sequence[str]) -> set[str]:
    """An order under "Next week" is a task, and in a guide it is not. So these come in pairs."""
    found = wording_features(sentence)
    cues = [sentence[0].role, *(name for name in found if name.startswith("phrase:"))]
    found.update(setting, [f"{fact}&{cue}" for fact in setting for cue in cues])
    return found


class NoteFeatures:
    def __init__(self, outline: Outline, sentences: Mapping[Block, Sequence[Sentence]]) -> None:
        self._outline, self._sentences = outline, sentences
        self._title = content_words(outline.title.name) if outline.title else set()
        self._codes = [block for block in outline.document.blocks if block.kind == CODE][:4]
        parents = {block.parent for block in sentences if block.parent}
        self._orders_under = {parent: self._count_orders(parent) for parent in parents}
        self._announced: dict[Block, list[str]] = {}

    def of_block(self, block: Block) -> Iterator[tuple[Sentence, set[str]]]:
        sentences = self._sentences[block]
        setting, around = [*self._setting(block)], [*self._around(block)]
        for sentence in sentences:
            place = f"place:{sentence.is_first}-{sentence is sentences[-1]}"
            found = combined(sentence.tokens, [*setting, place])
            found.update(around)
            if sentence.tokens[-1].word == "?":
                found.update([f"asks&{fact}" for fact in around if fact.startswith("next")])
            if sentence.marker:
                found.add(f"marker:{sentence.marker.kind}")
            if self._outline.genre == HOW_TO:
                found.update(self._in_how_to(sentence))
            yield sentence, found

    def _setting(self, block: Block) -> Iterator[str]:
        yield f"genre:{self._outline.genre}"
        yield f"kind:{block.kind}{block.checkbox.lower() and f'[{block.checkbox.lower()}]'}"
        yield f"children:{min(len(block.children), 2)}"
        yield f"depth:{min(sum(each.kind != HEADING for each in block.ancestors()), 2)}"
        if any(sentence.speaker for sentence in self._sentences[block][:1]):
            yield "spoken"
        if item := self._outline.item_of(block):
            if item.head and item.head.passage.start == block.start:
                yield "item:head"
            elif len(item.lines) > 2 and item.lines[-1].passage.start == block.start:
                yield "item:end"
        if parent := block.parent:
            if kind := bare_marker(self._outline.plain(parent)):
                yield f"under:{kind}"
            yield from (f"under:{name}" for name in self._announced_by(parent))

    def _around(self, block: Block) -> Iterator[str]:
        outline, parent = self._outline, block.parent
        if block.quoted:
            yield "quoted"
        if (item := outline.item_of(block)) and item.key:
            yield "item:ticket"
        if parent and (above := self._tokens(parent)):
            yield f"parent:{parent.kind}{bool(parent.checkbox)}"
            yield f"parent opens:{above[0].role}"
            yield f"parent ends:{' '.join(token.role for token in above[-2:])}"
            yield f"child:{parent.children[0] is block}-{parent.children[-1] is block}"
            yield f"orders:{self._orders_under[parent]}"
            if len(above) <= _SHORT_LINE:
                yield from (f"parent word:{token.word}" for token in above)
            for ancestor in [*parent.ancestors()][:3]:
                yield from (f"within:{name}" for name in self._announced_by(ancestor))
        for side, lines in (("next", outline.following), ("previous", outline.preceding)):
            other = lines.get(block)
            if other and other is not parent and (tokens := self._tokens(other)):
                is_near = other.parent is block or other.parent is parent
                yield f"{side}:{is_near}-{other.parent is block}"
                if is_near:
                    yield f"{side} opens:{tokens[0].role}"
                    yield f"{side} asks:{tokens[-1].word == '?'}"

    def _in_how_to(self, sentence: Sentence) -> Iterator[str]:
        outline, block = self._outline, sentence.block
        after = outline.following.get(block)
        shared = self._title & content_words(outline.document.text_of(sentence.span))
        yield f"title words:{min(len(shared), 3)}"
        yield f"title share:{round(2 * len(shared) / max(len(self._title), 1))}"
        yield f"through:{4 * block.start // len(outline.document.source.text)}"
        if after and after.kind == CODE and sentence is self._sentences[block][-1]:
            code = outline.raw(after)
            yield "before code"
            yield f"code number:{self._codes.index(after) if after in self._codes else 4}"
            yield f"code title words:{min(len(self._title & content_words(code)), 2)}"
            yield f"code installs:{'install' in code}"
            yield f"code errs:{'error' in code.lower()}"

    def _tokens(self, block: Block) -> list[Token]:
        """Of its last sentence, which is the one that leads on."""
        sentences = self._sentences.get(block)
        return sentences[-1].tokens if sentences else []

    def _announced_by(self, block: Block) -> list[str]:
        if block not in self._announced:
            self._announced[block] = self._announces(block)
        return self._announced[block]

    def _announces(self, block: Block) -> list[str]:
        tokens = self._tokens(block)
        if not tokens or (len(tokens) > _SHORT_LINE and tokens[-1].word != ":"):
            return []
        shape = " ".join(token.role for token in tokens[-_SHORT_LINE:])
        return [name for name, pattern in _ANNOUNCES.items() if pattern.search(shape)]

    def _count_orders(self, parent: Block) -> int:
        """Whether none, some or most of a list's entries open with a verb."""
        entries = [self._sentences.get(child) for child in parent.children[:_SIBLINGS]]
        verbs = sum(each[0].tokens[0].role == "VERB" for each in entries if each)
        return round(2 * verbs / (len(entries) + 1))
