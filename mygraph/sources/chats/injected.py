"""What a coding assistant puts between tags, and sends along with the user's words or as them."""

import re

from mygraph.sources.chats import texts_in

_TAG = re.compile(r"^```|<(/?)([A-Za-z][\w-]{0,60})(?:\s[^<>]{0,1000})?>", re.MULTILINE)
# The words before and after one of these are the program's too.
_RELAYED = re.compile(
    r"^<(?:teammate-message|cross-session-message|agent-message|task-notification|scheduled-task"
    r"|channel source|heartbeat|codex_delegation)\b[^<>]*>",
    re.MULTILINE,
)
_CUT_OFF = re.compile(r"<[a-z]+[-_][\w-]+(?: [^<>\n]*)?>\n")
_LEFT_FOR_LATER = ("pasted_content", "private")


def without_injected(content: object, *, is_typed: bool = False) -> str:
    """The rest of a message's text. With `is_typed`, its record says that a person sent it."""
    texts = [text.strip() for text in texts_in(content)]
    if not is_typed and any(map(_RELAYED.search, texts)):
        return ""
    rests = (_without_elements(text, is_typed).strip() for text in texts)
    return "\n\n".join(rest for rest in rests if rest)


def _without_elements(text: str, is_typed: bool) -> str:
    """A program's element stands on lines of its own, or ends the text. A mention does not.

    Its name has a hyphen or an underscore, which a person's `<div>` or `<task>` has not.
    """
    kept: list[tuple[int, int]] = []
    position, is_code = 0, False
    opened: dict[str, tuple[int, bool]] = {}  # where each name's tag is, and if it opens a line
    for tag in _TAG.finditer(text):
        is_end, name = tag.groups()
        if not name:
            is_code = not is_code
        elif name in _LEFT_FOR_LATER:
            continue
        elif not is_end:
            before = text[max(position, tag.start() - 40) : tag.start()].rstrip(" \t")
            opens_line = before[-1:] in ("", "\n")
            is_programs = "-" in name or "_" in name or (not is_typed and tag.start() == 0)
            if is_programs and not is_code and (opens_line or not opened.get(name, (0, False))[1]):
                opened[name] = tag.start(), opens_line
        elif name in opened:
            start, opens_line = opened.pop(name)
            if opens_line or (name == "system-reminder" and tag.end() == len(text)):
                while start < position:  # It holds others that were found before it.
                    position = kept.pop()[0]
                kept.append((position, start))
                position, is_code = tag.end(), False
    rest = "".join(text[start:end] for start, end in [*kept, (position, len(text))])
    is_cut_off = _CUT_OFF.match(rest) and not rest.startswith("<pasted_content")
    return "" if is_cut_off and not is_typed else rest
