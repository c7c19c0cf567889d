"""The sentences in which the user asks for something to be remembered.

A paste can look like typing, so a request is the owner's beyond doubt only if the prompt holds
nothing else. `authors.py` tells whether a person sent the prompt at all.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from mygraph.assistants.hooks.prose import Sentence, paragraphs
from mygraph.core.redaction import REDACTED, fit_to_keep
from mygraph.core.words import content_words, wordlist, words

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
_RECALLED = re.compile(r"\w+ from (?:yesterday|earlier|before|last)\b", re.IGNORECASE)
_JOBS = (
    r"(?:add|update|fix|remove|delete|rename|bump|push|commit|merge|deploy|run|rerun|restart|check"
    r"|revert|close|send|change|move|create|write|test|rebase|install|clean|wipe|report)"
)
# Something that can be true, as against "the tests" or "that bug in the parser".
_CLAUSE = re.compile(
    r"^(?:i|we|you|it|they|he|she|there)\b|['’](?:s|m|re|t)\b|\b(?:is|are|was|were|has|have|use|go"
    r"|do|must|should|can|cannot|will|need|no|not|never|always|only)\b"
    r"|(?<!the )(?<!my )(?<!our )\b\w+(?:s|ed)\b \S",
    re.IGNORECASE,
)
_FOR_NOW = re.compile(
    r"\b(?:after you|(?:when|once) you(?:['’]re| are)? (?:done|finish)|today|tonight|tomorrow"
    r"|(?:for|right) now|this time|afterwards)\b|[,;] (?:and )?then\b"
    rf"|(?:[,;]|\band|\bso) (?:so |and )?(?:please|go ahead|now|{_JOBS} (?:the|it|this|that))\b"
    r"|\bthis (?:function|method|class|file|test|line|branch|pr|bug|task|change|one)\b",
    re.IGNORECASE,
)
_STANDING = re.compile(
    r"\b(?:always|never|every|each|whenever|from now on|going forward|in (?:the )?future"
    r"|by default|next time|when \w+ing|before \w+ing|(?:in|for) this (?:project|repo)"
    rf"|{_EVERYWHERE})\b",
    re.IGNORECASE,
)
# "To sign commits" is a way of working; "to sign the commit" and "to add tests" are jobs.
_MANNER = re.compile(r"(?:not to|use|prefer|avoid|keep|follow|sign|be|ask|spell)\b", re.IGNORECASE)
_JOB = re.compile(rf"{_JOBS}\b", re.IGNORECASE)
_TOLD_TO = re.compile(r"(?:you|we) (?:still |also )?(?:need|have) to (?=\w)", re.IGNORECASE)
_PARTICULAR = re.compile(
    r"\b(?:the|this|that|these|those|it|them|my|our|your)\b|\w\.[a-z]{1,4}\b|#\d", re.IGNORECASE
)
_PLEASANTRIES = wordlist("thanks thank you thx cheers please ok okay hi hey hello great claude")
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
    is_doubtful: bool  # It may not be the owner's, or not meant to last.
    asked_in: tuple[str, ...] = field(compare=False)  # the pieces of the prompt that it takes up


def requests(prompt: str, own: Sequence[re.Pattern[str]]) -> list[Request]:
    """`own` are the user's patterns, which may match anywhere in a sentence."""
    found = [*_requests(prompt, own)]
    if not found:
        return []
    rest = Counter(words(fit_to_keep(prompt)))
    for sentence in {sentence for request in found for sentence in request.asked_in}:
        rest -= Counter(words(sentence))
    is_alone = rest.keys() <= _PLEASANTRIES
    kept = [*dict.fromkeys(filter(_says_something, found))][:_MOST]
    return kept if is_alone else [replace(request, is_doubtful=True) for request in kept]


def names_a_key(prompt: str, own: Sequence[re.Pattern[str]]) -> bool:
    """Whether a request was left with nothing to say, once its secret was out."""
    found = _requests(prompt, own)
    return any(REDACTED in each.gist and not _says_something(each) for each in found)


def _requests(prompt: str, own: Sequence[re.Pattern[str]]) -> Iterator[Request]:
    for paragraph in paragraphs(prompt):
        yield from _in_paragraph(paragraph, own)


def _in_paragraph(paragraph: list[Sentence], own: Sequence[re.Pattern[str]]) -> Iterator[Request]:
    for number, sentence in enumerate(paragraph):
        text, bare = sentence.text, sentence.bare
        if len(text) > _LONGEST or (_ASKED.search(bare) and not _POLITE.search(bare)):
            continue
        if back := _POINTING_BACK.search(bare):
            if back.start():
                yield _request(text, text[: back.start()], back[0], (text,))
            elif number and not _ASKED.search(before := paragraph[number - 1].text):
                found = _TRIGGER.match(before)
                whole, gist = (
                    (before, before[found.end() :]) if found else (f"{before} {text}", before)
                )
                yield _request(whole, gist, back[0], (before, text))
        elif (found := _TRIGGER.search(bare)) and not _AS_I.search(bare[: found.start()]):
            if _POLITE_END.sub("", text[found.end() :]):
                yield from _after_trigger(found, text, paragraph[max(number - 2, 0) : number])
            else:  # "Remember:" opens a list.
                for item in (item.text for item in paragraph[number + 1 :]):
                    if not _ASKED.search(item):
                        yield _request(item, item, found[0], (text[found.start() :], item))
                return
        elif found := next(filter(None, (pattern.search(bare) for pattern in own)), None):
            rest = f"{text[: found.start()].rstrip()} {text[found.end() :].lstrip(' :：,，')}"
            yield _request(text, rest.strip().removeprefix("that ") or text, found[0], (text,))


def _after_trigger(trigger: re.Match[str], text: str, before: list[Sentence]) -> Iterator[Request]:
    gist, asked_in = _POLITE_END.sub("", text[trigger.end() :]), (text[trigger.start() :],)
    if (_RECALLING.match(gist) and "," not in gist) or _RECALLED.match(gist):
        return
    if _PRONOUN.match(gist):  # What it stands for was said just before.
        lead = [each.text for each in before]
        text, gist = " ".join([*lead, text]), " ".join([*lead, gist[0].upper() + gist[1:]])
    request = _request(text, gist, trigger[0], asked_in)
    asking, told = trigger[0].rstrip(), _TOLD_TO.match(gist)
    if told and not (_JOB.match(gist, told.end()) and _PARTICULAR.search(gist)):
        told = None  # "We need to support Windows" is a fact.
    if _STANDING.search(asked_in[0]):
        yield request
    elif asking.endswith(" to") or told:
        job = gist[told.end() :] if told else gist
        if _MANNER.match(job) and not request.is_doubtful:
            yield replace(request, is_doubtful=bool(_PARTICULAR.search(job)))
        elif not (request.is_doubtful or _JOB.match(job) or _PARTICULAR.search(job)):
            yield replace(request, is_doubtful=True)
    elif _CLAUSE.search(gist) or asking.rstrip("*").endswith((":", "：")):
        yield request
    elif asking.endswith("that") or not _PARTICULAR.search(gist):
        yield replace(request, is_doubtful=True)


def _request(sentence: str, gist: str, asking: str, asked_in: tuple[str, ...]) -> Request:
    is_for_user = _FOR_ALL.search(asking) or (
        (found := _FOR_ALL.search(gist))
        and not _ONLY_HERE.search(sentence)
        # "The logger is imported everywhere" is about the code.
        and (" " in found[0] or _OF_MYSELF.search(gist) or not found.start())
    )
    return Request(
        sentence=sentence,
        gist=_OPENS_FOR_ALL.sub("", gist.strip()),
        is_for_user=bool(is_for_user),
        is_doubtful=bool(_FOR_NOW.search(gist)),
        asked_in=asked_in,
    )


def _says_something(request: Request) -> bool:
    """Little may be left, once private words and keys are out."""
    gist = request.gist
    weight = len(content_words(gist.replace(REDACTED, "")))
    is_whole = weight > 1 or (weight == 1 and " " in gist.strip(" ."))
    return is_whole and not _CUT_SHORT.search(gist) and len(request.sentence) <= _LONGEST
