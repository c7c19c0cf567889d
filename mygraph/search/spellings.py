"""The words that occur anywhere in the memory, found by their character trigrams."""

import json
import re
import sqlite3
from collections.abc import Iterable

SCHEMA = (
    "CREATE TABLE IF NOT EXISTS search_words (row INTEGER PRIMARY KEY, word TEXT UNIQUE)",
    """CREATE VIRTUAL TABLE IF NOT EXISTS search_trigrams USING fts5 (
        trigrams, content = '', detail = none, columnsize = 0, tokenize = ascii)""",
    """CREATE VIRTUAL TABLE IF NOT EXISTS search_trigram_uses
        USING fts5vocab (search_trigrams, instance)""",
)
SPELT = re.compile(r"\b[^\W\d_]{4,24}\b")


def add(db: sqlite3.Connection, found: Iterable[str]) -> None:
    (last,) = db.execute("SELECT coalesce(max(row), 0) FROM search_words").fetchone()
    db.executemany("INSERT OR IGNORE INTO search_words VALUES (NULL, ?)", zip(sorted(found)))
    new = db.execute("SELECT row, word FROM search_words WHERE row > ?", (last,)).fetchall()
    db.executemany(
        "INSERT INTO search_trigrams (rowid, trigrams) VALUES (?, ?)",
        ((row, " ".join(_trigrams(word, len(word)))) for row, word in new),
    )


def among(db: sqlite3.Connection, words: list[str]) -> list[str]:
    query = "SELECT word FROM search_words WHERE word IN (SELECT value FROM json_each(?))"
    return [word for (word,) in db.execute(query, (json.dumps(words),))]


def like(db: sqlite3.Connection, word: str, slips: int) -> list[str]:
    """Those that share the most trigrams with `word`, and are within `slips` of its length."""
    lengths = range(len(word) - slips, len(word) + slips + 1)
    trigrams = {trigram for length in lengths for trigram in _trigrams(word, length)}
    rows = db.execute(
        f"""SELECT word FROM search_words JOIN (
            SELECT doc, count(*) AS shared FROM search_trigram_uses
            WHERE term IN ({", ".join("?" * len(trigrams))})
            GROUP BY doc ORDER BY shared DESC, doc LIMIT 60
        ) ON row = doc""",
        [*trigrams],
    )
    return [found for (found,) in rows if found != word]


def _trigrams(word: str, length: int) -> list[str]:
    """Marked with a length, so that a search reads few rows. Digits mark the word's ends."""
    padded = f"00{word}0"
    return [f"{padded[at : at + 3]}{length}" for at in range(len(padded) - 2)]
