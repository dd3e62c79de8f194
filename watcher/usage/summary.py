"""The counts of one span of time, per server, tool, skill and model, each with its last 14 local days."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta
from typing import Any

from watcher.core.language import tr
from watcher.usage import classes, queries
from watcher.usage.ledger import SUCCESS
from watcher.usage.queries import Calls, Sample

DAYS = 14

Json = dict[str, Any]


def summarise(
    db: sqlite3.Connection, all_time: list[Calls], today: date, since: int | None, only: str | None
) -> Json:
    """`since` is a minute since the epoch. `only` narrows the servers, and so the days, to one."""
    dates = [today - timedelta(DAYS - 1 - index) for index in range(DAYS + 1)]
    edges = [max(since or 0, int(datetime.combine(day, time()).timestamp() // 60)) for day in dates]
    days: list[Json] = [{"date": day.isoformat(), "calls": 0, "errors": 0} for day in dates[:DAYS]]
    daily: defaultdict[tuple[str, ...], list[int]] = defaultdict(lambda: [0] * DAYS)
    for index, server, tool, category, count in queries.calls_by_period(db, edges):
        if only in (None, server):
            days[index]["calls"] += count
            days[index]["errors"] += count if category != SUCCESS else 0
            daily["server", server][index] += count
            daily["tool", server, tool][index] += count
    for index, skill, count in queries.loads_by_period(db, edges):
        daily["skill", skill][index] = count

    samples: defaultdict[tuple[str, str], list[Sample]] = defaultdict(list)
    for sample in queries.samples(db, since):
        samples[sample.server, sample.category].append(sample)

    def describe(server: str, rows: list[Calls]) -> Json:
        total = _total(rows, daily["server", server])
        by_tool = _busiest_first(rows, lambda row: row.tool)
        return total | {
            "tools": {tool: _total(own, daily["tool", server, tool]) for tool, own in by_tool},
            "failures": [_failures(name, n, samples[server, name]) for name, n in total["errors"].items()],
        }

    in_span = all_time if since is None else queries.calls(db, since)
    called = [row for row in in_span if row.total and only in (None, row.server)]
    return {
        "since": None if since is None else since * 60,
        "days": days,
        "servers": {
            name: describe(name, rows) for name, rows in _busiest_first(called, lambda row: row.server)
        },
        "skills": {
            skill: {"calls": count, "daily": daily["skill", skill], "last_used": last}
            for skill, (count, last) in queries.loads(db, since).items()
            if count
        },
        "tokens": queries.tokens(db, since),
    }


def _busiest_first(rows: Iterable[Calls], name_of: Callable[[Calls], str]) -> list[tuple[str, list[Calls]]]:
    groups = defaultdict(list)
    for row in rows:
        groups[name_of(row)].append(row)
    return sorted(groups.items(), key=lambda group: (-sum(row.total for row in group[1]), group[0]))


def _total(rows: list[Calls], daily: list[int]) -> Json:
    errors: Counter[str] = Counter()
    for row in rows:
        if row.category != SUCCESS:
            errors[row.category] += row.total
    timed = sum(row.timed for row in rows)
    return {
        "calls": sum(row.total for row in rows),
        "errors": dict(errors.most_common()),
        "daily": daily,
        "last_used": max(row.last for row in rows),
        "mean_seconds": round(sum(row.ms for row in rows) / timed / 1000, 4) if timed else None,
    }


def _failures(category: str, count: int, samples: list[Sample]) -> Json:
    return {
        "class": category,
        "count": count,
        "explanation": tr(classes.EXPLANATIONS[category]),
        "samples": [
            {"code": each.code or None, "sample": each.sample, "tool": each.tool, "last_seen": each.last}
            for each in samples
        ],
    }
