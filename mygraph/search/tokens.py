"""How much of a model's window a text takes."""

import math
import re

_TOKEN = re.compile(r"[A-Z]?[a-z]{1,6}|[A-Z]{1,2}|[0-9]{1,2}|\s{2,8}|[^ ]")


def tokens(text: str) -> int:
    """An estimate, since every assistant has a tokenizer of its own.

    On English notes it is from 5% under to 18% over the counts of GPT-2's and SmolLM2's.
    """
    # Outside ASCII, a character is often more than one token.
    beyond = (len(text.encode()) - len(text)) / 4
    return math.ceil(max(len(_TOKEN.findall(text)) + beyond, len(text) / 3.8))
