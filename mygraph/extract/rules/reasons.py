"""Why something was decided, where the note's words say so."""

import re
from collections.abc import Mapping, Sequence

from mygraph.core.proof.locate import is_long_enough
from mygraph.core.source import Span
from mygraph.extract.rules.draft import MAX_QUOTE
from mygraph.extract.rules.outline import Outline
from mygraph.extract.rules.sentences import Sentence
from mygraph.extract.rules.statements import Statement
from mygraph.sources.document import Block

_CLAUSE = re.compile(
    r"(?i)\b(?:because|so that|in order to|due to|given that|to (?:avoid|prevent)"
    r"|(?:since|(?<=, )as) (?:it|we|they|the|this|that|there|nobody|no)\b(?! last))\s"
)
_LABEL = re.compile(r"(?i)\W{0,3}(?:reason(?:s|ing)?|rationale|why|justification)[*_]{0,2}(?::|$)")
_EXPLAINS = re.compile(
    r"(?i)(?:(?:this is|that's|mainly|mostly) )?because\b|the (?:main )?reason\b"
    r"|(?:this|that|doing so) (?:will |would )?"
    r"(?:way|(?:allow|avoid|let|save|keep|mean|ensure)s?)\b"
)
_CONCLUDES = re.compile(
    r"(?i)(?:so|therefore|hence|thus|as a result|(?:because|in light) of this|for th\w+ reasons?"
    r"|given (?:this|that),|(?:we|i)(?: will|'ll| have)? therefore)\b"
)


def reason_for(
    decision: Statement, outline: Outline, sentences: Mapping[Block, Sequence[Sentence]]
) -> Span | None:
    """Its own "because"; else the sentence that explains it, or that it concludes from."""
    text, span, block = outline.document.source.text, decision.span, decision.block
    own = sentences[block]
    if clause := _CLAUSE.search(text, decision.sentence.start, span.end):
        options = [Span(clause.start(), span.end)]
    else:
        options = [each.span for each in own if each.span.start >= span.end][:1]
        for near in filter(None, (*block.children[:3], outline.following.get(block))):
            is_heading = _LABEL.fullmatch(outline.plain(near)) and near.children
            first = [s.span for s in sentences.get(near.children[0] if is_heading else near, ())][
                :1
            ]
            if is_heading and first:
                return first[0]
            options += first
        options = [o for o in options if _LABEL.match(text, *o) or _EXPLAINS.match(text, *o)]
        if _CONCLUDES.match(decision.text):
            options += [each.span for each in own if each.span.end <= span.start][-1:]
    fitting = (o for o in options if o.end - o.start <= MAX_QUOTE)
    return next((o for o in fitting if is_long_enough(text[o.start : o.end])), None)
