"""Statements over many rows at once. One for each row would take several times as long."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")
Name = tuple[str, str]  # of a record: its kind and its key
ROWS = 500  # in one statement


class Standing(NamedTuple):
    """The version of a record that has won so far."""

    counter: int
    change: str
    seq: int
    body: bytes | None  # None if it deleted the record


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def insert(db: sqlite3.Connection, statement: str, rows: Iterable[Sequence[object]]) -> None:
    """The statement has `VALUES {}` where the rows go."""
    for batch in batches(rows, ROWS):
        row = f"({', '.join('?' * len(batch[0]))})"
        db.execute(statement.format(", ".join([row] * len(batch))), [*chain.from_iterable(batch)])


def for_keys(
    db: sqlite3.Connection, statement: str, keys: Iterable[str], *values: object
) -> list[Any]:
    """The rows of a statement that has `IN ({})` once, after the marks for `values`."""
    rows: list[Any] = []
    for batch in batches(keys, ROWS):
        rows += db.execute(statement.format(", ".join("?" * len(batch))), (*values, *batch))
    return rows


def standing(db: sqlite3.Connection, names: Iterable[Name]) -> dict[Name, Standing]:
    """Of those of the records that were ever written."""
    keys = defaultdict(list)
    for kind, key in names:
        keys[kind].append(key)
    query = """SELECT key, counter, id, seq, body FROM records CROSS JOIN changes USING (seq)
        WHERE kind = ? AND key IN ({})"""
    return {
        (kind, key): Standing(*version)
        for kind in keys
        for key, *version in for_keys(db, query, keys[kind], kind)
    }
