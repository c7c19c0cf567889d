"""Text as FTS5 indexes it, and a user's words as an FTS5 query that cannot fail."""

import re
import unicodedata

from mygraph.model.words import STOP_WORDS, UNSPACED, is_unspaced, words

TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
_UNSPACED_CHAR = re.compile(f"([{UNSPACED}])")
_LINK_TARGET = re.compile(r"\]\(https?://[^\s)]{1,2000}\)")
_SYMBOL_NAME = re.compile(r"(?<=[^\W\d])(?:\+\+|#(?!\w))")
_MAX_TERMS = 32


def _with_symbols_spelt(text: str) -> str:
    # The tokenizer drops symbols, which would make C, C++ and C# one word.
    return _SYMBOL_NAME.sub(lambda s: "sharp" if s[0] == "#" else "plusplus", text)


def indexable(text: str) -> str:
    """Each character of an unspaced script becomes a token, so that a phrase finds any word."""
    text = unicodedata.normalize("NFC", _LINK_TARGET.sub("]", text).casefold())
    return _UNSPACED_CHAR.sub(r" \1 ", _with_symbols_spelt(text))


def terms(query: str, limit: int = _MAX_TERMS) -> list[str]:
    """Quoted FTS5 phrases. Stop words are dropped unless there is nothing else."""
    found = words(_with_symbols_spelt(query))
    phrases = []
    for word in [word for word in found if word not in STOP_WORDS] or found:
        if is_unspaced(word[0]):
            phrases += [" ".join(word[i : i + 2]) for i in range(max(1, len(word) - 1))]
        else:
            phrases.append(word.removesuffix("'s"))
    return [f'"{phrase}"' for phrase in dict.fromkeys(phrases)][:limit]
