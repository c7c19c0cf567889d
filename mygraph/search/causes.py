"""English wording that tells a cause from its effect, in a question and in a statement."""

import re
from collections.abc import Iterator

from mygraph.core.patterns import regex
from mygraph.core.words import sentences

CAUSE, EFFECT = "cause", "effect"

_BRING = (
    r"caus(?:e|es|ed|ing)|trigger(?:s|ed|ing)?|(?:lead|leads|led|leading) to"
    r"|result(?:s|ed|ing)? in|br(?:ing|ings|ought) (?:about|on)|prompt(?:s|ed|ing)"
    r"|contribut(?:e|es|ed|ing) to|g[ia]ves? rise to|sets? off|forc(?:es|ed|ing)|dr[io]ves?"
    r"|spark(?:s|ed)|motivate[sd]|inspire[sd]|ma[kd]es?|m[e]an[st]"
)
_OWING = (
    r"because(?: of)?|due to|owing to|thanks to|on account of|as a (?:result|consequence) of"
    r"|(?:caused|triggered|driven|prompted|brought (?:about|on)|set off|explained) by"
    r"|(?:result|stem|follow)(?:s|ed|med|ing)? from|(?:comes?|came|arises?|arose) from"
    r"|(?:the|a) (?:result|consequence|effect) of|blamed on|traced (?:back )?to|down to"
)
_SO = (
    r"(?<=[,;] )so|and so|therefore|hence|thus|consequently|as a result"
    r"|(?:which|that|this)(?: is|'s| was) why|(?:is|was) the (?:reason|cause)"
)
_AT_THE_END = r"(?: what)?(?=\W*$)"
# The first that matches decides. What is left of the query is its subject.
_QUESTIONS = (
    (CAUSE, r"why|how come|(?:causes?|reasons?|explanations?) (?:of|for|behind)|root cause"),
    (CAUSE, rf"(?:what|who|which(?: \w+)?) (?:ha[sd] |is |was |could have )?(?:{_BRING})(?! by)"),
    (CAUSE, rf"(?:{_OWING}){_AT_THE_END}|(?:is|was|lay|lies) behind|to blame for"),
    (EFFECT, r"(?:effects?|consequences?|results?|impacts?|outcomes?|fallout) (?:of|from)"),
    (EFFECT, rf"what (?:\w+ ){{1,3}}(?:{_OWING})|what (?:effects?|impact|consequences)"),
    (EFFECT, r"what (?:happen(?:s|ed) (?:when|if)|followed|came of)|affect(?:s|ed)?"),
    (EFFECT, rf"(?!ma[kd]e|mean|dr[io]ve)(?:{_BRING}){_AT_THE_END}"),
)
_MARK = (
    r"(?i)\b(?:(?:because of|due to) (?:this|that)(?=,)|for (?:this|that) reason"
    rf"|(?P<owing>{_OWING}|since|after|(?:the )?(?:reason|cause) (?:is|was))|{_SO}|{_BRING})\b"
)
_POINTS_BACK = regex(r"\W*(?:(?:this|that|it|which|and)\W*)?", re.IGNORECASE)


def asked_side(query: str) -> tuple[str, str] | None:
    """Whether a cause or an effect is wanted, and of what."""
    for side, pattern in _QUESTIONS:
        if found := re.search(rf"(?i)\b(?:{pattern})\b", query[:500]):
            return side, f"{query[: found.start()]} {query[found.end() : 500]}"
    return None


def statements(text: str) -> Iterator[tuple[str, str]]:
    """Each cause that the text states, with its effect."""
    previous = ""
    for start, end in sentences(text, 0, len(text)):
        sentence = text[start:end]
        marks = list(re.finditer(_MARK, sentence))
        ends = [0, *(at for mark in marks for at in mark.span()), len(sentence)]
        for number, mark in enumerate(marks):
            # A clause reaches to the next mark: in "A, so B, so C", B causes C and A does not.
            before = sentence[ends[2 * number] : mark.start()]
            after = sentence[mark.end() : ends[2 * number + 3]]
            opens = _POINTS_BACK.fullmatch(before)
            if not mark["owing"]:
                yield previous if opens else before, after
            elif opens and "," in after:
                cause, _, effect = after.partition(",")
                yield cause, effect
            else:
                yield after, previous if opens else before
        previous = sentence
