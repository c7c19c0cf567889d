"""Text that the user put into a message, but that someone else wrote.

Only Claude Code marks a paste. Elsewhere it shows by its shape, or by the words that hand it over.
"""

import re
from collections.abc import Iterator
from itertools import islice

from mygraph.core.source import with_echoes_hidden
from mygraph.core.vocabulary import PASTED, USER

_MARKED = re.compile(r"<pasted_content\b[^<>]*>(.*?)(?:</pasted_content\b[^<>]*>|\Z)", re.DOTALL)
_WRITING = (
    r"(?:e-?mails?|mail|letters?|(?<!error )(?<!commit )(?<!log )messages?|texts?|sms|dm|articles?"
    r"|posts?|reviews?|comments?|transcripts?|threads?|passages?|excerpts?|essays?|story|notice"
    r"|contract|memo|newsletter|announcement|advert|listing|reply|response|answer|speech|quote"
    r"|interview|complaint|document|report|paragraphs?|minutes|bio|cv|résumé|abstract)\b"
)
_POINTER = r"(?:this|these|the following|the below)"
_REWORK = r"(?:summari[sz]e|translate|proofread|paraphrase|rephrase|tl;?dr|fact-check)"
_TAKEN_UP = rf"(?:{_REWORK}|rewrite|answer|reply to|respond to|got|received|sent (?:me|us))"
# What stands before a colon.
_HANDS_OVER = re.compile(
    rf"\b(?:{_POINTER}|here(?:['’]s| is| are)|below is|\w+['’]s)(?: [\w'’-]+){{0,3}} {_WRITING}"
    r"(?: (?:from|by|about|on|for|that|which|in|into|i|we|he|she|they)\b.*)?$"
    rf"|\b{_WRITING}(?<!s) (?:from|by|below|(?:that )?(?:i|we) (?:just )?(?:got|received))\b"
    r"|\b(?:this is|it['’]s|this came) from\b"
    rf"|\b{_REWORK}(?: {_POINTER}\b.*| (?:in)?to \w+| please)?$"
    rf"|\b{_TAKEN_UP} {_POINTER}(?:$|,| (?:from|for|in|today|yesterday)\b)"
    r"|\b(?:i|we)(?: have|['’]ve| just)? (?:pasted|copied) (?:this|it|below|from)\b",
    re.IGNORECASE,
)
_REPORTS = re.compile(
    r"(?<!\bi)(?<!\bwe)(?<!\byou)(?<!\bthat)(?<!\bi just)(?<!\bi already) (?:wrote|writes|said|says"
    r"|replied|texted|e-?mailed|messaged|posted|answered|told (?:me|us))"
    r"(?: (?:to|me|us|this|back|today|yesterday|the following))*$",
    re.IGNORECASE,
)
# A line of its own, before the text or after it.
_ASKS_ABOUT = re.compile(
    rf"\b(?:{_TAKEN_UP}|explain|analy[sz]e|think of|make of) "
    rf"(?:(?:{_POINTER}|the above)(?: [\w'’-]+){{0,2}} {_WRITING}|the {_WRITING} (?:above|below))"
    rf"|\b{_REWORK} (?:the following|the above)\b",
    re.IGNORECASE,
)
# In a message's first line, with no colon.
_POINTS_AHEAD = re.compile(
    rf"\b(?:{_REWORK}|sent (?:me|us)) {_POINTER}\b"
    rf"|(?<!\bi)(?<!\bwe)(?<!\byou)(?<!\bwho) (?:wrote|sent|posted|texted) {_POINTER}(?:[.,]|$)"
    rf"|\b(?:here['’]s|here is|below is|this is) (?:an?|the) {_WRITING} from\b"
    rf"|\b{_REWORK} (?:[\w-]+ ){{0,2}}\w+['’]s (?:[\w-]+ )?{_WRITING}"
    r"|^(?:fwd?|forwarded)\b",
    re.IGNORECASE,
)
_OWN = re.compile(
    rf"\b(?:my|our) (?:own |draft |first |last )?(?:{_WRITING}|draft|notes)"
    r"|\b(?:i|we)(?: have|['’]ve| just)? (?:wrote|written|drafted)\b|\bfrom (?:me|us)$",
    re.IGNORECASE,
)
_NOT_THE_ASSISTANT = r"(?!(?i:claude|chat ?gpt|gpt|codex|assistant|there|again|diary)\b)"
# A letter, a mail or a quotation.
_OPENS_PASTE = re.compile(
    rf"Dear {_NOT_THE_ASSISTANT}(?:[\w .'’/-]{{1,40}}(?:[,:]|$))|To whom it may concern"
    r"|From: .*\n(?:To|Sent|Date|Subject|Cc): |Subject: .*\n+(?:From: |To: |Dear |Hi |Hello )"
    r"|-* ?(?:Begin forwarded|Forwarded|Original) [Mm]essage\b"
    r'|>|"""$|["“][^"“”]{20,5000}["”]$',
    re.MULTILINE,
)
_GREETING = re.compile(rf"(?:Hi|Hello|Hey|Good \w+) {_NOT_THE_ASSISTANT}[\w .'’-]{{1,40}}[,!]$")
# To nobody by name. A user who greets the assistant so does it first.
_BARE_GREETING = re.compile(r"(?:Hi|Hello|Hey|Good \w+)(?: there)?[,!]$")
_SIGNATURE = re.compile(
    r"^(?:(?:Best|Kind|Warm|Many|Yours|With|All the) \w+|Best|Regards|Cheers|Thanks|Thank you"
    r"|Sincerely|Yours|Love)[,.!]?\s{1,4}[A-ZÀ-Þ][\w.'’-]*(?: [A-ZÀ-Þ][\w.'’-]*){0,3} *$"
    r"(?:\n.+){0,8}(?:\n+P\.?S\b.*)*",
    re.MULTILINE,
)
_QUOTED_LINES = re.compile(r"(?:>.*\n?)+")
_FENCE = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
_DELIMITED = re.compile(
    r'("""|---+|```|~~~).*?(?:\1|\Z)|<(\w+)>.*?(?:</\2>|\Z)'
    r'|["“«].*?(?:[.!?]["”»]|["”»]\.?$|\Z)',
    re.DOTALL | re.MULTILINE,
)
_TO_THE_ASSISTANT = re.compile(
    r"(?:please |can you |could you )?(?:help|draft|write|make|keep|tell|give|summari[sz]e|reply"
    r"|translate|explain)\b|.*\b(?:i|me|my|this|he|she|they|think)\b.*\?$",
    re.IGNORECASE,
)
_LINE = re.compile(r"\S.*")
_COLON = re.compile(r":(?:\s+|\Z)")
_LONGEST_LEAD = 300


def by_author(text: str) -> Iterator[tuple[str, str]]:
    """The parts of a user's message in order, each with its speaker. Some may be blank."""
    for number, piece in enumerate(_MARKED.split(text.replace("\r\n", "\n").strip())):
        position = 0
        # Our own context is known for an echo only while it stays in one piece.
        for start, end in [(0, len(piece))] if number % 2 else _pastes(with_echoes_hidden(piece)):
            yield USER, piece[position:start]
            yield PASTED, piece[start:end]
            position = end
        yield USER, piece[position:]


def _pastes(text: str) -> list[tuple[int, int]]:
    found, position = [], 0
    # The last paragraph may be the user's again, if it is short.
    last = text.rstrip().rfind("\n\n") + 2
    closing = text[last:].strip() if last > 1 and len(text) - last < _LONGEST_LEAD else ""
    signature = _SIGNATURE.search(text)
    while line := _LINE.search(text, position):
        if signature and signature.end() <= position:
            signature = _SIGNATURE.search(text, position)
        if fence := _FENCE.match(text, line.start()):
            position = fence.end()
        elif paste := _paste_at(text, line, signature.end() if signature else 0):
            start, end = paste
            if end == len(text) and start < last and _TO_THE_ASSISTANT.match(closing):
                end = last
            found.append((start, end))
            position = end
        else:
            position = line.end()
    if not found and _ASKS_ABOUT.search(closing) and not _OWN.search(closing):
        return [(0, last)]
    return found


def _paste_at(text: str, line: re.Match[str], signed: int) -> tuple[int, int] | None:
    """The span of a paste that this line begins or hands over. A signature ends at `signed`."""

    def running_from(start: int, limit: int = len(text)) -> tuple[int, int]:
        """Prose that shows no end may be all the rest."""
        whole = _QUOTED_LINES.match(text, start, limit) or _DELIMITED.match(text, start, limit)
        return start, whole.end() if whole else signed if start < signed < limit else limit

    start, words = line.start(), line[0][:_LONGEST_LEAD].rstrip()
    is_greeting = _GREETING.match(words) or (start and _BARE_GREETING.match(words))
    if _OPENS_PASTE.match(text, start) or (signed and is_greeting):
        return running_from(start)
    if _OWN.search(words.partition(":")[0]):
        return None
    for colon in islice(_COLON.finditer(words), 3):
        lead = words[: colon.start()]
        is_handed_over = _HANDS_OVER.search(lead)
        if (is_handed_over or _REPORTS.search(lead)) and (
            first := _LINE.search(text, start + colon.end())
        ):
            # "Ana said: ship it" is over with its line.
            is_aside = not is_handed_over and first.start() < line.end()
            return running_from(first.start(), line.end() if is_aside else len(text))
    is_opening = start == 0 and line.end() < _LONGEST_LEAD
    if is_opening and (_ASKS_ABOUT.search(words) or _POINTS_AHEAD.search(words)):
        first = _LINE.search(text, line.end())
        return running_from(first.start()) if first else None
    return None
