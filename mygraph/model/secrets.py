"""Keys, tokens and passwords that can be told by their form, or by what they are called."""

import re

from mygraph.model.text import plain_text, without_private

REDACTED = "[redacted]"

_FORMATS = (
    r"sk-(?=[\w-]{0,60}\d)[\w-]{20,}",  # Anthropic, OpenAI and others like them
    r"(?:[sr]k_(?:live|test)|whsec)_\w{16,}",  # Stripe
    r"gh[pousr]_\w{30,}|github_pat_\w{30,}",
    r"gl(?:pat|rt|dt|ptt)-[\w.-]{19,}\w",  # GitLab
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",  # AWS
    r"AIza[\w-]{35}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}",  # Google
    r"(?:xox[abeprs]|xapp)-[\w-]{10,}|hooks\.slack\.com/services/[\w/]{20,}",
    r"discord\.com/api/webhooks/[\w/-]{20,}",
    r"(?:hf|npm|gsk|r8|sbp|dop_v1|shpat|lin_api|ntn)_[A-Za-z0-9]{30,}",
    r"(?:xai|pplx)-[A-Za-z0-9]{40,}|pypi-AgE[\w-]{30,}|tskey-[\w-]{20,}|hvs\.[\w-]{24,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}",  # SendGrid
    r"AGE-SECRET-KEY-1\w{50,}",
    r"\d{8,10}:AA[\w-]{30,}",  # Telegram
    r"(?<!_)eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",  # JSON Web Token
)
_BY_FORM = re.compile(rf"(?<![A-Za-z0-9-])(?:{'|'.join(_FORMATS)})", re.ASCII)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{0,40}-----|\Z)",
    re.DOTALL,
)
_IS = (
    r"""["'`*]{0,2}(?:[ \t]*(?:=>|:=|[:=])|(?: (?:for|of|to|on)(?: \S{1,40}){1,3}?)? is:?)[ \t]*"""
)
_VALUE = r"""[^\s"'`,;()<>\[\]{}]"""
_NAMES = ("://", "bearer", "authorization", "pass", "_pwd", "secret", "token", "key")
# What names the secret is group 1, and stays. A value without a digit is most often a word or code.
_BY_NAME = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(://[^\s:/@]{0,100}:)(?![$<{\[])[^\s/]{1,200}(?=@)",
        r"(\b(?:bearer|authorization: (?:basic|token)) )(?=\S{0,60}[\d=])[\w.+/=~-]{15,}[\w=]",
        rf"""((?:pass(?:word|wd|phrase)|_pwd){_IS}["'`])(?![$<{{\[])[^\n"'`]{{4,200}}(?=["'`])""",
        r"""((?-i:PASS(?:WORD|WD)?|SECRET)=)(?![$<{\["'])\S{4,}""",
        rf"((?:pass(?:word|wd|phrase)|_pwd){_IS})(?!\$)(?={_VALUE}{{0,60}}\d){_VALUE}{{5,}}(?<!\.)",
        rf"""((?:secret|token|(?:api|access|secret|private|account)[ _-]?key){_IS}["'`]?)"""
        rf"(?!\$)(?={_VALUE}{{0,60}}\d){_VALUE}{{12,}}(?<!\.)",
    )
)


def without_secrets(text: str) -> str:
    text = _BY_FORM.sub(REDACTED, _PRIVATE_KEY.sub(REDACTED, text))
    # Looking for the names alone is many times quicker, and an export of chats is large.
    lowered = text.lower()
    for pattern in _BY_NAME if any(name in lowered for name in _NAMES) else ():
        text = pattern.sub(rf"\1{REDACTED}", text)
    return text


def fit_to_keep(text: str) -> str:
    """What may be stored or logged of something that was said in a chat."""
    return without_secrets(without_private(plain_text(text)))
