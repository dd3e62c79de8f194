"""Reads counts out of the ledger. A `since` is a minute since the epoch, or None for all time."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from watcher.usage.ledger import ALL_TIME, TOKEN_KINDS


class Calls(NamedTuple):
    server: str
    tool: str
    category: str
    total: int  # zero for a tool that was only offered
    timed: int
    ms: float
    last: float


class Sample(NamedTuple):
    server: str
    category: str
    code: str
    sample: str
    tool: str
    last: float


def calls(db: sqlite3.Connection, since: int | None = None) -> list[Calls]:
    query = f"""SELECT server, tool, category, sum(count), sum(timed), sum(ms), max(last) FROM calls
        WHERE {_minutes(since)} GROUP BY server, tool, category"""
    return list(map(Calls._make, db.execute(query)))


def loads(db: sqlite3.Connection, since: int | None = None) -> dict[str, tuple[int, float]]:
    """By skill, most loaded first: how often, and when last."""
    query = f"""SELECT skill, sum(count), max(last) FROM loads
        WHERE {_minutes(since)} GROUP BY 1 ORDER BY 2 DESC, 1"""
    return {skill: (count, last) for skill, count, last in db.execute(query)}


def tokens(db: sqlite3.Connection, since: int | None = None) -> dict[str, dict[str, int]]:
    sums = ", ".join(f"sum({kind})" for kind in TOKEN_KINDS)
    rows = db.execute(
        f"SELECT model, {sums} FROM tokens WHERE {_minutes(since)} GROUP BY 1 ORDER BY 2 DESC, 1"
    )
    return {model: dict(zip(TOKEN_KINDS, amounts, strict=True)) for model, *amounts in rows}


def samples(db: sqlite3.Connection, since: int | None = None) -> list[Sample]:
    """The latest first."""
    rows = db.execute("SELECT * FROM samples WHERE last >= ? ORDER BY last DESC", [60 * (since or 0)])
    return list(map(Sample._make, rows))


def durations(db: sqlite3.Connection) -> dict[tuple[str, int], int]:
    """By server and index into DURATION_BOUNDS_MS; not cumulative."""
    return {(server, bucket): count for server, bucket, count in db.execute("SELECT * FROM durations")}


def calls_by_period(db: sqlite3.Connection, edges: Sequence[int]) -> Iterator[tuple[int, str, str, str, int]]:
    """Each period's index, then server, tool, category and count. The edges are minutes."""
    query = """SELECT ?, server, tool, category, sum(count) FROM calls
        WHERE minute >= ? AND minute < ? GROUP BY server, tool, category"""
    for index, period in enumerate(pairwise(edges)):
        yield from db.execute(query, (index, *period))


def loads_by_period(db: sqlite3.Connection, edges: Sequence[int]) -> Iterator[tuple[int, str, int]]:
    query = "SELECT ?, skill, sum(count) FROM loads WHERE minute >= ? AND minute < ? GROUP BY skill"
    for index, period in enumerate(pairwise(edges)):
        yield from db.execute(query, (index, *period))


def faults(db: sqlite3.Connection) -> dict[str, str]:
    """By log."""
    rows = db.execute("SELECT name, fault FROM logs WHERE fault IS NOT NULL")
    return {os.fsdecode(name): fault for name, fault in sorted(rows)}


def _minutes(since: int | None) -> str:
    return f"minute = {ALL_TIME}" if since is None else f"minute >= {max(0, since):d}"
