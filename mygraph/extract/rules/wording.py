"""Claims that only their wording gives away. Every function takes one sentence of plain text."""

import re
from dataclasses import dataclass

from mygraph.core.vocabulary import TASK
from mygraph.core.words import STOP_WORDS, words
from mygraph.extract.rules.lexicon import ERRANDS, MOODS, VERBS


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source.replace("'", "['’]").replace(" ", r"\s"), re.IGNORECASE)


_WE = r"(?:we|i|the team|the (?:group|board|committee|council)|everyone|everybody)"
_AUX = r"(?:'ve|'d| have| had| has)?(?: (?:\w+ly|all|also|now|then|already|just))?"
_START = r"^(?:(?:so|and|but|ok|okay|then|today|yesterday|(?:for|right) now|in the end|\w+ly),? )*"
_WE_WILL = r"we(?:'ll| will| shall| won't|(?:'re| are)(?: not)? going to)(?: not| just)?"
_DECIDED = _pattern(
    rf"\b(?:{_WE}{_AUX}|it was) (?:decided|agreed|concluded|resolved|voted|opted|settled)"
    r"(?: \w+ly)? (?:to|that|on|not|against|for|upon|we|it|the)\b"
    rf"|\b{_WE}{_AUX} (?:chose|chosen|picked|selected|adopted|approved"
    r"|went with|switched (?:to|from)|made up (?:my|our) minds? to)\b"
    rf"|(?:{_START}|[,;] |\b(?:discussed|meeting|discussion)\b[^.]{{0,30}}? )"
    r"(?:decided|agreed|concluded|opted|settled) (?:to|that|on|not|against|for)\b"
    rf"|{_START}(?:chose|went with|going with|switched to) "
    rf"|{_START}(?:we|i)(?:'re|'m| are| am) (?:going with|switching to|moving to|sticking with)\b"
    rf"|{_START}{_WE_WILL} (?:use|go with|adopt|keep|drop|switch|stick|accept|close|merge|land"
    r"|postpone|revert|remove|replace|ship|stop)\b"
    r"|\b(?:consensus|decision|conclusion|agreement)"
    r"(?: (?:from|of|in|at|here|so|for)\b[^,.]{0,25}?)?"
    r" (?:is|was|seems to be|seemed to be)(?: made)?:? (?:that|to|not to|we)\b"
    r"|\b(?:general|rough|broad|clear|meeting|reached|have|had|is|was) (?:consensus|agreement)"
    r" (?:that|to|around|on|for)\b"
    rf"|{_START}(?:consensus|agreement) (?:that|to|around)\b"
    rf"|{_START}(?:the )?(?:general|overall) (?:sense|feeling)(?: is| was)? that\b"
    rf"|{_START}let's (?:go with|use|adopt|keep|drop|stick|accept|close|merge|land|postpone)\b"
    r"|^(?:the )?motion to .{5,200} (?:carried|passed)\b"
    r"|我们?(?:已经|最终)?(?:决定|选择了)|ことに(?:した|しました)|に決め(?:た|ました)"
)
# How minutes close an item of business, often with no subject and no word such as "decided".
_DISPOSAL = (
    r"(?:close|merge|land|accept|approve|reject|postpone|defer|revert|ship|cancel|proceed|drop"
)
_DISPOSAL += r"|go ahead|move forward|do (?:it|this|that)|keep(?! \w+ing)|remove|deprecate|allow"
_DISPOSAL += r"|adopt)\b"
_DISPOSED = _pattern(
    rf"{_START}(?:(?:we(?:'re| are| were)? )?(?:(?:not )?(?:going|inclined|happy|ready) to|should"
    rf"|will|won't)|let's|ok to) (?:just |not |move to |\w+ly )?(?:\w+ )?{_DISPOSAL}"
    rf"|{_START}(?:we(?:'re| are| were| seemed)|everyone(?: is| was)?"
    r"|all(?: are| were)?|team(?: is| was)?)"
    r"(?: \w+ly| all)? (?:in favou?r|(?:fine|ok|okay|happy|comfortable|on board) with|opposed"
    r"|(?:happy|content) to (?:let|leave))\b"
    rf"|{_START}(?:(?:we|everyone|all)(?: \w+ly| all)? )?agree[sd]? (?:that|to|on|we)\b"
    rf"|{_START}we(?:'re| are) deciding (?:that|to)\b"
    rf"|{_START}we (?:can|will)(?: now)? (?:continue|proceed|go ahead|move forward)\b"
    r"|^(?:[^,]{3,80}, )?(?:so )?let's "
    r"(?!see|say|look|talk|think|discuss|assume|suppose|consider|hope|face|be )\w"
    rf"|{_START}(?:not )?inclined to \w"
    r"|^(?:close[d]?|closing|postponed?|rejected|approved|accepted) (?:as|in favou?r|for|with)\b"
    rf"|^(?:.{{3,90}} [—–] )?(?:the )?plan(?: is)? to {_DISPOSAL}"
    r"|^(?:defer|postpone|revert|close(?! to | by | call)|reject|approve)\b(?! otherwise)"
    r"|^(?:treat|leave|keep) (?:it |this )?as\b"
    r"|.*\bwontfix\b"
    r"|^(?:seems like )?we should:$"
    r"|^no objections?\b"
)
# Verbs of talking or of luck ("we'll see", "we won't finish") commit nobody to anything.
_COMMITTED = _pattern(
    rf"(?:{_START}|.{{3,80}}, so ){_WE_WILL} "
    r"(?!discuss|talk|think|look|find|finish|get|let|meet|make it|run out|reach|save|try)(\w+)"
)
_ANSWER = _pattern(r"(?:yes|no)(?: but\b|[,.;:!]| [-–—]|$)")
_FINITE_VERB = _pattern(r" (?:is|are|can|should|must|will|have|has|do|\w+n't|\w+s (?!and |of |vs))")
# What comes before the telling words can take them back.
_UNSETTLED = _pattern(
    r"\b(?:if|whether|unless|once|until|when|whenever|before|suppose|assuming|imagine|no|not|never"
    r"|without|maybe|perhaps|why|how|what|hope|wish|need|should|would|could|\w+n't)\b"
)
_GOAL = _pattern(
    rf"{_START}(?:(?:my|our)(?: \w+){{0,2}} (?:goal|aim|objective|plan)(?: [^,.]{{1,40}}?)? is"
    r"|(?:by [^,]{3,25}, |this \w+,? )?(?:i|we)(?: really)? (?:want|aim|plan|intend|hope)"
    r"|(?:i|we)(?:'m|'re| am| are) (?:planning|aiming|hoping)) to \w"
    r"|^我们?的目标是"
)
_THE_GOAL = _pattern(r"^(?:the )?(?:\w+ )?(?:goal|aim|objective)(?: [^,.]{1,40}?)? is to \w")
_PREFERENCE = _pattern(
    rf"{_START}(?:i|we)(?: (?:\w+ly|much|still|always|never|no longer|don't|do not))*"
    r" (?:prefer|like(?! to think| the idea)|love|hate|dislike|favou?r|enjoy)\b"
    rf"|{_START}i(?:'d| would) (?:rather|prefer)\b|{_START}i (?:always |never |no longer )?use\b"
    r"|^my (?:favou?rite|preferred) \w|^(?:prefer|favou?r) .{3,80} (?:over|to) |^我(?:不|更)?喜欢"
)
_ABOUT_ME = _pattern(
    rf"{_START}(?:i(?: now| still| no longer)? (?:live in|work (?:at|for))|my name is"
    r"|i(?:'m| am)(?: now)? (?:based in|allergic to)) \w"
)
_INSTEAD = _pattern(r"\w,? (?:instead of|rather than) \w")
_ACTED = _pattern(rf"{_START}(?:we|i)(?:'ll| will|'re| are|'m| am)? (?:now )?(?:us|[a-z]+ed\b)")
_ASKS = _pattern(
    rf"{_START}(?:(?:should|shall|do|does|can|could|will|would|is|are|must)"
    r"|(?:what|which|how|who|when|where|why)\b(?! about| if| else))\b"
)
_OWN_QUESTION = _pattern(r"\b(?:we|i|our|my|should)\b")
_UNSURE = _pattern(
    r"(?:\b(?:need|needs|have|has|yet) to decide|(?:not|n't)(?: yet)? decided)"
    r" (?:whether|if|which|how|what|between)\b"
    rf"|{_START}i wonder (?:whether|if)\b|\b(?:is|remains) (?:undecided|an open question) whether\b"
)
_BLOCKED = _pattern(r"^(?:[\w'-]+ ){0,6}?blocked (?:on|by) \w")
_CAUSED = _pattern(r"^(?P<cause>.{3,120}?) (?:caused|led to|resulted in) (?!by\b)(?P<effect>.{3,})")
_CAUSED_BY = _pattern(
    r"^(?P<effect>.{3,120}?) (?:is|was|are|were) (?:caused by|due to) (?P<cause>.{3,})"
)
_BECAUSE = _pattern(r"^[^,]{0,80}\b(?:\w{3,}ed|broke|fell|was|were|lost)\b[^,]{0,60},? because \w")
_HEDGE = _pattern(r"\b(?:maybe|perhaps|probably|might|could|would|if|seems?|i think|i guess)\b")
_YOU = _pattern(r"\byou(?:r|rs|rself)?\b")
_ASSIGNED = re.compile(
    r"(@?[^\W\d][\w-]+(?: [A-Z]\w*)?(?:(?: and |, |/)@?[^\W\d][\w-]+)?) (to|will) (\w+)"
)
_DUE = _pattern(r" (?:by|before) (?:\w+day|tomorrow|tonight|next \w+|(?:the )?end of|\d)")
_SPEAKER = re.compile(r"(@?[^\W\d][\w-]{1,20}(?: (?:and )?[A-Z]\w{0,20})?): +(?=\S)")


@dataclass(frozen=True)
class Cause:
    cause: str
    effect: str


def kind_of(sentence: str, *, is_advice: bool) -> str | None:
    """In a note that gives advice, "we" is anyone and questions are prompts, not open matters."""
    is_question = sentence.rstrip(")").endswith(("?", "？"))
    if is_question:
        is_open = _ASKS.match(sentence) and _OWN_QUESTION.search(sentence)
        return "question" if is_open and not is_advice and not _YOU.search(sentence) else None
    decided = _DECIDED.search(sentence)
    if decided and not _UNSETTLED.search(sentence[: decided.start()].rpartition(" but ")[2]):
        return None if is_advice and not is_personal(decided[0]) else "decision"
    if _PREFERENCE.search(sentence) and not (is_advice and sentence.lower().startswith("we ")):
        return "preference"
    if _GOAL.search(sentence) and (not is_advice or is_personal(sentence[:12])):
        return "goal"
    if _HEDGE.search(sentence) and not _UNSURE.search(sentence):
        return None
    if _INSTEAD.search(sentence) and not _YOU.search(sentence):
        if is_imperative(sentence):
            return "preference"
        if _ACTED.match(sentence) and not is_advice:
            return "decision"
    if is_advice or _YOU.search(sentence):
        return "finding" if cause_in(sentence) and not _YOU.search(sentence) else None
    return _matter_of_record(sentence)


def closes_item(sentence: str) -> bool:
    """Whether a sentence firmly settles an agenda item, or commits to a plan for it."""
    is_firm = not _HEDGE.search(
        sentence.lower().removeprefix("seems like ")
    ) and not sentence.rstrip(")").endswith("?")
    plan = _COMMITTED.match(sentence)
    is_plan = plan and plan[1].lower() in VERBS - ERRANDS
    return is_firm and bool(is_plan or _DISPOSED.match(sentence))


def is_answer(text: str) -> bool:
    return bool(_ANSWER.match(text))


def is_mood(text: str) -> bool:
    """Whether the text has only words of feeling."""
    said = set(words(text)) - STOP_WORDS
    return bool(said) and said <= MOODS


def is_maxim(text: str) -> bool:
    """Whether bold text is a whole thought, rather than a term that is being defined."""
    parts = text.split()
    is_title_case = sum(part[0].isupper() for part in parts) * 2 > len(parts)
    return len(parts) >= 4 and has_verb(text) and not is_title_case and text.count(",") < 2


def has_verb(text: str) -> bool:
    return is_imperative(text) or bool(_FINITE_VERB.search(text))


def asks(text: str) -> bool:
    return (
        "?" in text or "？" in text or bool(_ASKS.match(text) or text.lower().startswith("whether"))
    )


def _matter_of_record(sentence: str) -> str | None:
    if _THE_GOAL.match(sentence):
        return "goal"
    if _ABOUT_ME.match(sentence):
        return "finding"
    if _UNSURE.search(sentence):
        return "question"
    if (blocked := _BLOCKED.match(sentence)) and not _UNSETTLED.search(blocked[0]):
        return "blocker"
    if owners_of(sentence):
        return TASK
    return "finding" if cause_in(sentence) or _BECAUSE.match(sentence) else None


def is_personal(text: str) -> bool:
    return not {"i", "i'd", "i've", "i'm", "my"}.isdisjoint(words(text))


def is_imperative(sentence: str) -> bool:
    return next(iter(words(sentence[:40])), "") in VERBS


def owners_of(sentence: str, *, is_task: bool = False) -> list[str]:
    """The people in "Ines to order the slate". In a list of tasks, "Ines will" counts too."""
    match = _ASSIGNED.match(sentence)
    if (
        not match
        or match[3].lower() not in VERBS
        or (match[2] == "will" and not (is_task or _DUE.search(sentence)))
    ):
        return []
    owners = [name.lstrip("@") for name in re.split(r" and |, |/", match[1])]
    return owners if all(map(could_be_name, owners)) else []


_NOT_A_NAME = _pattern(
    r"(?:\w+(?:ing|ed|tion|ment|ble|ful|ive|ness|ly|ity)|(?:some|any|no|every)(?:one|body|thing)"
    r"|needs?|wants?|plans?|hopes?|seems?|time|ways?|good|best|better|hard|easy|easier|happy|ready"
    r"|nice|fine|ok|okay|things?|steps?|tips?|tools?|goals?|ideas?|proposal|options?|pr|rfc|likes?"
    r"|tries|remember|forget|reasons?|free|safe|due|close|similar|prior|next|first|right|room"
    r"|important|necessary|enough|possible|attempts?|places?|questions?|topics?|items?|issues?|points?|people|team|yet|still)"
)


def could_be_name(name: str) -> bool:
    first = name.split()[0].lower()
    return (
        first not in STOP_WORDS
        and first not in VERBS - {"mark"}
        and not _NOT_A_NAME.fullmatch(first)
    )


def split_speaker(text: str) -> tuple[str, str]:
    """Part "Ines: we chose slate" into who and what."""
    match = _SPEAKER.match(text)
    return (match[1].lstrip("@"), text[match.end() :]) if match else ("", text)


def cause_in(sentence: str) -> Cause | None:
    """The cause and effect that a sentence states as settled."""
    match = _CAUSED_BY.match(sentence) or _CAUSED.match(sentence)
    if not match or _UNSETTLED.search(match["cause"] + " " + match["effect"]):
        return None
    return Cause(match["cause"], match["effect"].rstrip(". "))


def addresses_reader(text: str) -> int:
    """How often the text speaks to its reader."""
    return len(_YOU.findall(text))
