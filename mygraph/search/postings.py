"""Where a word occurs, and what BM25 makes of that (Robertson and Zaragoza, 2009)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from mygraph.search.corpus import Corpus, Places, Scores, numbers_in
from mygraph.store.graph import Graph

# An occurrence comes as one number: its row, shifted to make room for its field.
_MAIN, _SIDE, _CODE = range(3)
_OF_A_TOKEN = """SELECT group_concat(doc * 4 + iif(col = '{main}', 0, iif(col = 'code', 2, 1)))
    FROM {table}_terms WHERE term = ?"""
_OF_A_PHRASE = "SELECT group_concat(rowid * 4 + ?) FROM {table} WHERE {table} MATCH ?"
_SATURATION = 0.9
_LENGTH_MATTERS = 0.5


@dataclass(frozen=True)
class Occurrences:
    places: Places  # in order, each once
    counts: Scores  # adjusted for length
    rarity: float

    @property
    def gains(self) -> Scores:
        return self.rarity * saturated(self.counts)


@dataclass(frozen=True)
class Postings:
    prose: Occurrences
    code: Occurrences  # as an identifier, or a part of one


def postings(
    graph: Graph, corpus: Corpus, forms: Mapping[tuple[str, ...], str], worth: float
) -> Postings:
    """Of any of the `forms`, each given by its stems. Several must stand side by side."""
    found = []
    tables = (
        ("search_passages", "text", corpus.of_passages),
        ("search_claims", "label", corpus.of_claims),
    )
    searched = tables if corpus.size > corpus.passages else tables[:1]
    for (table, main, locate), (tokens, phrase) in product(searched, forms.items()):
        asked: list[tuple[str, tuple[object, ...]]] = [(_OF_A_TOKEN, tokens)]
        if len(tokens) != 1:
            fields = ((_MAIN, f"{main} :"), (_SIDE, f"- {{{main} code}} :"))
            asked = [(_OF_A_PHRASE, (field, f'{which} "{phrase}"')) for field, which in fields]
        for query, values in asked:
            listed = graph.db.execute(query.format(table=table, main=main), values).fetchone()[0]
            numbers = numbers_in(listed)
            found.append(locate(numbers >> 2) * 4 + (numbers & 3))
    every = np.concatenate(found)
    places, fields_of = np.divmod(every[every >= 0], 4)
    is_own = (fields_of != _SIDE) | ~corpus.traits["is_bare"][places]
    places, fields_of = places[is_own], fields_of[is_own]
    is_side, is_code = fields_of == _SIDE, fields_of == _CODE
    relative = np.where(is_side, corpus.relative["side"][places], corpus.relative["length"][places])
    weights = 1 / (1 + _LENGTH_MATTERS * (relative - 1))
    return Postings(
        _added_up(corpus, places[~is_code], weights[~is_code], worth),
        _added_up(corpus, places[is_code], weights[is_code], 1),
    )


def rarity(having: int, total: int) -> float:
    """Never zero, so that a word counts even in a memory of one note."""
    return math.log(1 + (total - having + 0.5) / (having + 0.5))


def saturated(counts: Scores) -> Scores:
    return counts * (_SATURATION + 1) / (counts + _SATURATION)


def _added_up(corpus: Corpus, places: Places, weights: Scores, worth: float) -> Occurrences:
    distinct, which = np.unique(places, return_inverse=True)
    counts = np.bincount(which, weights).astype(np.float32)
    return Occurrences(distinct, counts, worth * rarity(len(distinct), corpus.size))
