"""The sentences in which the user asks for something to be remembered."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mygraph.assistants.hooks.prose import Sentence
from mygraph.model.secrets import REDACTED
from mygraph.model.words import content_words

_LONGEST, _MOST = 1000, 10
_EVERYWHERE = (
    r"(?:(?:in|for|across) (?:all|every|any) (?:of )?(?:my |our )?(?:projects?|repos?|repositories)"
    r"|across (?:my |our )?(?:projects|repos)|everywhere|globally)"
)
_LEAD = (
    r"(?:(?:please|pls|also|and|but|so|oh|ok|okay|hey|now|just|always|btw|by the way|important"
    r"|(?:can|could|will|would) you(?= (?:please )?remember that (?:the|we|i|my|our)\b)|actually"
    r"|note|claude|from now on|going forward|in future|for the future|one more thing"
    rf"|i (?:want|need|would like) you to|i['’]d like you to|{_EVERYWHERE})[,:]? +)*"
)
_ASIDE = (
    r"(?:,? (?:please|for (?:later|next time|the future)|from now on|(?:in|for) this (?:project"
    rf"|repo)|{_EVERYWHERE}))*"
)
_VERB = r"(?:remember|memori[sz]e|(?:do not|don['’]?t|never) forget|(?:keep|bear) in mind)"
_NOTE = r"(?:make a note|take note|jot down|commit to memory)"
# "Remember the last tab" and "save this file" ask for code, so a mere verb is not enough.
_TRIGGER = re.compile(
    rf"(?:^|(?<=[,;—–] ))\**{_LEAD}(?:"
    rf"(?:{_VERB}|{_NOTE}|(?:save|note|store|record|learn)(?= this))(?: this)?{_ASIDE}\** ?[:：]\**"
    rf"|(?:{_VERB}|{_NOTE}){_ASIDE},? that\b[,:]?"
    rf"|{_VERB}{_ASIDE}(?:,| [-—–]| to\b|(?= (?:i|we|my|our|always|never|not to)\b))"
    r"|(?:(?:do not|don['’]?t|never) forget|(?:keep|bear) in mind)(?= (?!it\b|this\b))"
    r")\s*",
    re.IGNORECASE,
)
_POINTING_BACK = re.compile(
    rf"(?:^|[,;—–] | - ){_LEAD}(?:{_VERB} (?:that|this|it)|keep (?:that|this) in mind)"
    rf"{_ASIDE}[.!]*$",
    re.IGNORECASE,
)
_RECALLING = re.compile(r"(?:when|how|what|why|where|who|time)\b", re.IGNORECASE)
_ASKED = re.compile(r"[?？][!\s)]*$|^(?:do|did|can|could|would|will) you remember\b", re.IGNORECASE)
# These end in a question mark only to be polite.
_POLITE = re.compile(
    r"^(?:can|could|will|would) you (?:please )?remember that (?:the|we|i|my|our)\b"
    r"|, (?:ok|okay|please|will you)\?$",
    re.IGNORECASE,
)
_POLITE_END = re.compile(r"(?:, (?:ok|okay|please|will you))?\?$", re.IGNORECASE)
_FOR_NOW = re.compile(
    r"^to .*\b(?:after you|(?:when|once) you(?:['’]re| are)? (?:done|finish)|today)\b"
    r"|^\w+ from (?:yesterday|earlier|before|last)\b",
    re.IGNORECASE,
)
_PRONOUN = re.compile(
    r"(?:it|they|he|she|these|those)\b(?! is (?:\w+ )?(?:to|that)\b)", re.IGNORECASE
)
_AS_I = re.compile(r"\b(?:as|if) (?:far as )?(?:i|you)\b[^,]*, $", re.IGNORECASE)
_CUT_SHORT = re.compile(rf"(?:\b(?:is|are|was|at)|[:=])\s*(?:{re.escape(REDACTED)})?[\W]*$")
_FOR_ALL = re.compile(rf"\b{_EVERYWHERE}\b", re.IGNORECASE)
_OPENS_FOR_ALL = re.compile(rf"^{_EVERYWHERE},? ", re.IGNORECASE)
_OF_MYSELF = re.compile(r"\b(?:i|me|my)\b", re.IGNORECASE)
_ONLY_HERE = re.compile(
    r"\bthis (?:project|repo|codebase)|\beverywhere (?:in|else|except)\b|\binstall.* globally",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Request:
    sentence: str
    gist: str  # without the words that ask
    is_for_user: bool  # and not for the project alone


def requests(paragraphs: list[list[Sentence]], own: Sequence[re.Pattern[str]]) -> list[Request]:
    """`own` are the user's patterns, which may match anywhere in a sentence."""
    found = (request for paragraph in paragraphs for request in _in_paragraph(paragraph, own))
    return [*dict.fromkeys(filter(_says_something, found))][:_MOST]


def names_a_key(paragraphs: list[list[Sentence]], own: Sequence[re.Pattern[str]]) -> bool:
    """Whether a request was left with nothing to say, once its secret was out."""
    found = (request for paragraph in paragraphs for request in _in_paragraph(paragraph, own))
    return any(REDACTED in each.gist and not _says_something(each) for each in found)


def _infinitive(trigger: str, gist: str) -> str:
    return f"to {gist}" if trigger.rstrip().endswith(" to") else gist


def _in_paragraph(paragraph: list[Sentence], own: Sequence[re.Pattern[str]]) -> Iterator[Request]:
    for number, sentence in enumerate(paragraph):
        text, bare = sentence.text, sentence.bare
        if len(text) > _LONGEST or (_ASKED.search(bare) and not _POLITE.search(bare)):
            continue
        if back := _POINTING_BACK.search(bare):
            if back.start():
                yield _request(text, text[: back.start()], back[0])
            elif number and not _ASKED.search(before := paragraph[number - 1].text):
                gist = before[found.end() :] if (found := _TRIGGER.match(before)) else before
                yield _request(before if found else f"{before} {text}", gist, back[0])
        elif (found := _TRIGGER.search(bare)) and not _AS_I.search(bare[: found.start()]):
            if gist := _POLITE_END.sub("", text[found.end() :]):
                if _PRONOUN.match(gist):  # What it stands for was said just before.
                    lead = [each.text for each in paragraph[max(number - 2, 0) : number]]
                    text, gist = (
                        " ".join([*lead, text]),
                        " ".join([*lead, gist[0].upper() + gist[1:]]),
                    )
                is_recalling = _RECALLING.match(gist) and "," not in gist
                if not (is_recalling or _FOR_NOW.search(_infinitive(found[0], gist))):
                    yield _request(text, gist, found[0])
            else:  # "Remember:" opens a list.
                items = (item.text for item in paragraph[number + 1 :])
                yield from (_request(i, i, found[0]) for i in items if not _ASKED.search(i))
                return
        elif found := next(filter(None, (pattern.search(bare) for pattern in own)), None):
            rest = f"{text[: found.start()].rstrip()} {text[found.end() :].lstrip(' :：,，')}"
            yield _request(text, rest.strip().removeprefix("that ") or text, found[0])


def _request(sentence: str, gist: str, asking: str) -> Request:
    is_for_user = _FOR_ALL.search(asking) or (
        (found := _FOR_ALL.search(gist))
        and not _ONLY_HERE.search(sentence)
        # "The logger is imported everywhere" is about the code.
        and (" " in found[0] or _OF_MYSELF.search(gist) or not found.start())
    )
    return Request(sentence, _OPENS_FOR_ALL.sub("", gist.strip()), bool(is_for_user))


def _says_something(request: Request) -> bool:
    """Little may be left, once private words and keys are out."""
    gist = request.gist
    weight = len(content_words(gist.replace(REDACTED, "")))
    is_whole = weight > 1 or (weight == 1 and " " in gist.strip(" ."))
    return is_whole and not _CUT_SHORT.search(gist) and len(request.sentence) <= _LONGEST
