"""Wording so plain that it needs no classifier, which may be swayed by what stands around it."""

import re
from dataclasses import dataclass

_WE = r"(?:we|i|the (?:team|group|board|committee|council)|everyone|it was)"
_HAVE = r"(?:['’]ve| have| had| has)?(?: (?:\w+ly|all|also|now|then|already|just))?"
_START = r"^(?:(?:so|and|but|ok|okay|then|today|now),? )*"
# The classifier knows only English, so the Chinese and Japanese here have no other way in.
_KINDS = re.compile(
    rf"(?P<decision>\b{_WE}{_HAVE} (?:decided|agreed|resolved|voted|opted|settled)"
    r" (?:to|that|on|not|against|for)\b"
    rf"|\b{_WE}{_HAVE} (?:chose|chosen|went with|made up (?:my|our) minds? to)\b"
    rf"|{_START}(?:(?:leave|keep) (?:it |this )?as[ -]is|no objections?)\b"
    r"|我们?(?:已经|最终)?(?:决定|选择了)|ことに(?:した|しました)|に決め(?:た|ました))"
    rf"|(?P<question>{_START}(?:should|shall) (?:we|i)(?: \S+){{3,}}\?$"
    r"|(?:\b(?:need|have|has|yet) to decide|(?:not|n['’]t)(?: yet)? decided) whether\b)"
    rf"|(?P<goal>{_START}(?:my|our)(?: \w+)? (?:goal|aim) is to \w|^我们?的目标是)"
    rf"|(?P<wish>{_START}i want to(?: \S+){{3}})"
    rf"|(?P<preference>{_START}(?:i|we)(?: \w+ly| much| still)? prefer\b|^我(?:不|更)?喜欢)",
    re.IGNORECASE,
)
_CAUSED = re.compile(
    r"(?i)(?P<cause>.{3,120}?) (?:caused|led to|resulted in) (?!by\b)(?P<effect>.{3,})"
)
_CAUSED_BY = re.compile(
    r"(?i)(?P<effect>.{3,120}?) (?:is|was|are|were) (?:caused by|due to) (?P<cause>.{3,})"
)
# What comes before the telling words can take them back.
_UNSETTLED = re.compile(
    r"(?i)\b(?:if|whether|unless|once|until|when|before|suppose|not|never|maybe|why|how|what"
    r"|no|perhaps|would|could|might|wish|\w+n['’]t)\b"
)


@dataclass(frozen=True)
class Cause:
    cause: str
    effect: str


def plainly_stated(sentence: str, *, is_diary: bool) -> str | None:
    """The kind. In a diary or a chat, "I want to" is a goal; in a meeting it opens a remark."""
    found = _KINDS.search(sentence)
    if not found:
        return "finding" if cause_in(sentence) else None
    if _UNSETTLED.search(sentence[: found.start()].rpartition(" but ")[2]):
        return None
    if found["wish"]:
        return "goal" if is_diary else None
    return found.lastgroup


def cause_in(sentence: str) -> Cause | None:
    """The cause and effect that a sentence states as settled."""
    match = _CAUSED_BY.match(sentence) or _CAUSED.match(sentence)
    if not match or _UNSETTLED.search(f"{match['cause']} {match['effect']}"):
        return None
    return Cause(match["cause"], match["effect"].rstrip(". "))
