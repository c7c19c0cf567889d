"""What all text passes on its way in: private parts and secrets go, before anything is kept.

A private part lies between `<private>` and `</private>`. A secret is a key, token or password that
can be told by its form, or by what it is called. The patterns are our own because the scanners that
have more take 0.1 to 0.3 s to load, which would double the time of a hook.
"""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from mygraph.core.decoding import encodable, plain_text
from mygraph.core.patterns import regex

_CUES = ("pass", "secret", "token", "key")

_TAG = regex(r"<(/?)private(?:\s[^<>\n]*)?>", re.IGNORECASE)
_INLINE_CODE = regex(r"(?<!`)(`{1,8})(?!`)[^\n]{1,1000}?(?<!`)\1(?!`)")
_FENCE = regex(r"^[ \t>]*(?:```|~~~)[^`\n]*$", re.MULTILINE)

REDACTED = "[redacted]"
_compiled = cache(re.compile)

_FORMATS = (
    r"sk-(?=[\w-]{0,60}\d)(?![a-z]+-[a-z]+-[a-z]+-)[\w-]{20,}",  # Anthropic, OpenAI and the like
    r"(?:[sr]k_(?:live|test)|whsec)_\w{16,}",  # Stripe
    r"gh[pousr]_\w{30,}|github_pat_\w{30,}",
    r"gl(?:pat|rt|dt|ptt)-[\w.-]{19,}\w",  # GitLab
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",  # AWS
    r"AIza[\w-]{35}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}",  # Google
    r"(?:xox[abeprs]|xapp)-[\w-]{10,}|hooks\.slack\.com/services/[\w/]{20,}",
    r"discord\.com/api/webhooks/[\w/-]{20,}",
    r"(?:hf|npm|gsk|r8|sbp|do[opr]_v1|shp(?:at|ca|pa|ss)|lin_api|ntn|secret)_[A-Za-z0-9]{30,}",
    r"(?:xai|pplx)-[A-Za-z0-9]{40,}|pypi-AgE[\w-]{30,}|tskey-[\w-]{20,}|hvs\.[\w-]{24,}",
    r"(?:dckr_pat_|glsa_|glc_|sntry[su]_|nvapi-|figd_|sq0(?:atp|csp)-|PMAK-|ATATT3)[\w=+/-]{22,}",
    r"(?:dapi|SK|key-)[0-9a-f]{32}(?![0-9a-f])|xkeysib-[\w-]{60,}|dp\.(?:pt|st|sa)\.[\w.]{40,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}",  # SendGrid
    r"AGE-SECRET-KEY-1\w{50,}",
    r"\d{8,10}:AA[\w-]{30,}",  # Telegram
    r"(?<!_)eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",  # JSON Web Token
)
_BY_FORM = rf"(?a)(?<![A-Za-z0-9-])(?:{'|'.join(_FORMATS)})"
# Every such key lies within one of these, and they are many times quicker to find.
_LONG_RUN = regex(r"[\w.:+/=-]{15,}", re.ASCII)
# With no key after it, the first line is only being spoken of.
_KEY_GAP = r"""(?:[\s>"',+#]|\\[nr]|(?:Proc-Type|DEK-Info|Version|Comment): [^\n]{0,100})"""
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----"
    rf"(?:{_KEY_GAP}*+[A-Za-z0-9+/=]{{20,}}+)++"
    rf"(?:(?:{_KEY_GAP}*+[A-Za-z0-9+/=]++){{0,2}}{_KEY_GAP}*+-----END [A-Z0-9 ]{{0,40}}-----)?"
)

_PASSWORD = r"(?:pass(?:word|wd|phrase|code)|_pwd)"
_KEY = r"(?:(?<!:)secret|token|(?:api|access|secret|private|account|auth|licen[sc]e)[ _-]?key)"
_OF = r"(?: (?:for|of|to|on)(?: \S{1,40}(?<![.!?])){1,3}?)?"
_SAID_TO_BE = rf"{_OF}\s(?:is|was|(?:is |was )?(?:now|set to|changed to))(?: now| still)?:?\s"
_IS = rf"""["'`*]{{0,2}}(?:[ \t]*(?:=>|:=|=(?!=))|{_OF} ?:\**|{_SAID_TO_BE})[ \t]*+\**+"""
# A placeholder, a path, an address or a piece of code says where a secret is, and is none.
_NO_VALUE = r"(?![$<{\[%*]|[~.]?/|\w+://|[\w.]+[(\[]|[a-z_]+\.[a-z_][\w.]*\b(?![!@#%]))"
_LETTER = r"""[^\s"'`,;()<>\[\]{}|\\]"""
_END = r"(?<![.*:?])"
_ODD = rf"(?={_LETTER}{{0,60}}(?:\d|[@#$%^&+]|!{_LETTER}|(?-i:[a-z][A-Z])))"
# What prose says of a password, where it might have given one.
_PREDICATE = (
    r"(?:[a-z]+(?:ed|ing|ble|al|ive|ary|ory|ous|ful|less|ent|ant|ly)|(?-i:[a-z]+-[a-z]+)"
    r"|(?:in|un)?(?:valid|correct|safe|secure|known|set)|secret\w*|private"
    r"|wrong|right|weak|strong|long|short|empty|blank"
    r"|public|unique|random|simple|easy|hard|fine|okay|good|enough|same|gone|lost|sent|reset|stale"
    r"|forgotten|hidden|stolen|shown|given|broken|there|here|below|above|elsewhere|yours|mine"
    r"|none|null|true|false|string|bytes|text|password|redacted|1password|lastpass|keepass\w*"
    r"|bitwarden|bcrypt\S*|argon2\S*|sha-?\d+\S*|base64\S*|\d+-\w+)(?![\w@#$%^&+-]|[!.]\w)"
)
_ENDS_THERE = r"(?=[.!*]*(?:[ \t]*(?:\n(?![ \t]*(?-i:[a-z]))|\Z))|[.;,] | (?:and|but|for now)\b)"
# Small letters with digits, which no word has. It is a password wherever one is spoken of.
_MIXED = (
    rf"{_NO_VALUE}(?![@#]|{_PREDICATE})(?={_LETTER}{{0,60}}\d)(?={_LETTER}{{0,60}}(?-i:[a-z]){{2}})"
    rf"{_LETTER}{{6,}}{_END}"
)
_NEXT_TO = rf"""\**(?:['’]s |>|\s|{_OF}(?:::? ?\n?|\s(?:to|will be|[-–—|]|->) ))[ \t*]*+["'`]?"""
_REST_OF_IT = r"""(?:[;,"'](?!\S{0,60}[=:])\S{0,60}\w)?"""
_LINKING = r"(?:must|should|with|from|that|this|least|every|never|only|your|their|\w+(?:ed|ing))\b"
_HYPHENATED_WORDS = r"(?<=is )(?-i:[a-z]{2,}\d{0,3}(?:-(?:[a-z]{2,}\d{0,3}|\d{1,4}))+)(?![\w-])"
# Each pattern is compiled and tried only if the text has one of its cues. Group 1 is the name.
_BY_NAME = {
    ("://",): [r"(://[^\s:/@]{0,100}:)(?![$<{\[]|pass(?:word)?@)[^\s/]{1,200}(?=@)"],
    ("bearer ", "authorization: "): [
        r"(\b(?:bearer|authorization: (?:basic|token)) )(?=\S{0,60}[\d=])[\w.+/=~-]{15,}[\w=]"
    ],
    ("password", "passwd", "passphrase", "passcode", "_pwd"): [
        rf"""({_PASSWORD}{_IS}["'`“])(?!\s){_NO_VALUE}[^\n"'`”]{{4,200}}(?=["'`”])""",
        rf"({_PASSWORD}{_IS}){_NO_VALUE}(?!{_PREDICATE}){_ODD}{_LETTER}{{3,}}"
        rf"(?:{_LETTER}{{2,}}{_END}{_REST_OF_IT}|(?=[;,]\w){_REST_OF_IT})",
        rf"({_PASSWORD}{_NEXT_TO}){_MIXED}",
        rf"()(?<![^\s\"'`]){_MIXED}"
        rf"(?=[\"'`]? is (?:the|my|our)(?: \w+){{0,2}} {_PASSWORD}\b(?! (?!for|to|on)\w))",
        rf"({_PASSWORD}: )(?-i:(?!{_LINKING})[a-z]{{4,12}} ?\b){{4,8}}+(?=\.?$|\.?\n)",
        rf"({_PASSWORD}\**(?:{_OF}:\** |{_SAID_TO_BE})\**)(?!{_PREDICATE})"
        rf"[^\W\d_][\w-]{{5,60}}+{_ENDS_THERE}",
    ],
    ("pw:", "pw=", "pwd", "pass:", "pass="): [rf"(\b(?:pwd?|pass)[:=] ?){_MIXED}"],
    ("curl ",): [r"""(\bcurl [^\n]{0,300}?(?:-u|--user) ["']?[^\s:]{1,100}:)(?![$<{\[])[^\s"']+"""],
    ("key=", "key is ", "key: "): [
        r"((?<!public )(?<!cache )(?<!gpg )(?<!pgp )(?<!public_)(?<![a-z])key(?:=| is |: )[\"'`]?)"
        r"(?-i:[0-9a-f]{32}|(?=\w*[A-Z])(?=\w*[a-z])(?=\w*\d\D+\d)[A-Za-z0-9]{24,})\b"
    ],
    ("pass=", "password=", "passwd=", "secret="): [
        rf"""((?-i:PASS(?:WORD|WD)?|SECRET)=){_NO_VALUE}[^\s"'`]{{4,}}"""
    ],
    ("secret", "token", "key"): [
        rf"""({_KEY}{_IS}["'`“]?){_NO_VALUE}(?!{_HYPHENATED_WORDS})"""
        rf"(?={_LETTER}{{0,60}}\d){_LETTER}{{12,}}{_END}(?<!”)"
    ],
    ("pin ", "pin:", "pin="): [
        rf"(\b(?:(?-i:PIN)|(?:my|the) pin)(?: code)?(?:{_IS}| ))\d{{4,8}}\b(?![.-]\d)"
    ],
}
_NAMING_CUES = tuple(cue for cues in _BY_NAME for cue in cues)


def fit_to_keep(text: str) -> str:
    """What may be stored, logged or sent of a text. Its lines keep their numbers."""
    return without_secrets(without_private(plain_text(text)))


def clean_query(text: str) -> str:
    """A query, or a name to look up, as it may be logged or sent."""
    return fit_to_keep(text.replace("\0", " ")).strip()


def clean(value: Any) -> Any:
    """JSON with every string fit to keep, at any depth, and without what JSON cannot hold."""
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, dict):
        return {encodable(key): _clean_field(key, item) for key, item in value.items()}
    if isinstance(value, list):
        return [clean(item) for item in value]
    if isinstance(value, str):
        # Other programs' clients find a text again by its very characters, line ends too.
        return without_secrets(without_private(encodable(value))).replace("\0", "\ufffd")
    return value


def _clean_field(name: str, value: Any) -> Any:
    """A field's name can be all that tells a secret, as in `{"api_key": ...}`."""
    value = clean(value)
    if isinstance(value, str) and any(cue in name.lower() for cue in _CUES):
        return without_secrets(f'{name}: "{value}"').removeprefix(f'{name}: "').removesuffix('"')
    return value


@dataclass(frozen=True)
class PrivatePart:
    """From its opening tag to the end of its closing one, or else as far as it hides."""

    start: int
    end: int
    is_closed: bool


def private_parts(text: str) -> list[PrivatePart]:
    """In order, without those that lie within others.

    A closed pair hides text anywhere. A tag that is never closed hides the rest of its code block,
    or of the text; but in inline code it is only being spoken of.
    """
    opened: list[int] = []
    parts = []
    for tag in _TAG.finditer(text):
        if not tag[1]:
            opened.append(tag.start())
        elif opened:
            parts.append(PrivatePart(opened.pop(), tag.end(), is_closed=True))
    parts += _unclosed(text, opened) if opened else ()
    outermost: list[PrivatePart] = []
    for part in sorted(parts, key=lambda part: part.start):
        if not outermost or part.start >= outermost[-1].end:
            outermost.append(part)
        elif part.end > outermost[-1].end:
            outermost[-1] = PrivatePart(outermost[-1].start, part.end, is_closed=False)
    return outermost


def without_private(text: str) -> str:
    """Their newlines stay, so that line numbers hold."""
    if "<" not in text:
        return text
    kept, position = [], 0
    for part in private_parts(text):
        gap = "\n" * text.count("\n", part.start, part.end)
        kept += [text[position : part.start], gap or (" " if part.is_closed else "")]
        position = part.end
    return "".join([*kept, text[position:]])


def without_tags(part: str) -> str:
    """The words of a private part, which may be a piece of HTML."""
    return re.sub(r"<[^<>]*>", " ", part)


def with_private(text: str) -> str:
    """The text as it was before any of it was made private."""
    return _TAG.sub("", text)


def _unclosed(text: str, starts: list[int]) -> Iterator[PrivatePart]:
    code = [edge for span in _INLINE_CODE.finditer(text) for edge in span.span()]
    fences = [fence.start() for fence in _FENCE.finditer(text)]
    for start in starts:
        if bisect_right(code, start) % 2:
            continue
        after = bisect_right(fences, start)
        is_in_block = after % 2 and after < len(fences)
        yield PrivatePart(start, fences[after] if is_in_block else len(text), is_closed=False)


@dataclass(frozen=True)
class Secret:
    """Where it stands in a text. `name` is what called it a secret, if its form did not."""

    start: int
    end: int
    name: str = ""


def secrets_in(text: str) -> list[Secret]:
    """In order, and none overlapping another."""
    found: list[Secret] = []
    for secret in sorted(_matches(text), key=lambda secret: (secret.start, -secret.end)):
        if not found or secret.start >= found[-1].end:
            found.append(secret)
        elif secret.end > found[-1].end:
            found[-1] = Secret(found[-1].start, secret.end, found[-1].name)
    return found


def without_secrets(text: str) -> str:
    """Each becomes `[redacted]`. Its newlines stay, so that line numbers hold."""
    kept, position = [], 0
    for secret in secrets_in(text):
        newlines = "\n" * text.count("\n", secret.start, secret.end)
        kept += [text[position : secret.start], REDACTED, newlines]
        position = secret.end
    return "".join([*kept, text[position:]])


def _matches(text: str) -> Iterator[Secret]:
    for run in _LONG_RUN.finditer(text):
        yield from (Secret(*key.span()) for key in _compiled(_BY_FORM).finditer(text, *run.span()))
    if "PRIVATE KEY" in text:
        yield from (Secret(*key.span()) for key in _compiled(_PRIVATE_KEY).finditer(text))
    lowered = text.lower()
    present = {cue for cue in _NAMING_CUES if cue in lowered}
    for cues, patterns in _BY_NAME.items() if present else ():
        if not present.isdisjoint(cues):
            for pattern in patterns:
                for named in _compiled(pattern, re.IGNORECASE).finditer(text):
                    yield Secret(named.end(1), named.end(), named[1])
