"""What probes found out about HTTP servers. DSH says only "fetch failed"; a probe can tell why."""

import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from watcher.core import files
from watcher.dsh.home import Home
from watcher.dsh.reports import Row
from watcher.servers.causes import Cause

FORMAT = 1
LIFETIME = 600.0  # seconds

# What DSH said: what a probe may make of it. Where DSH is clear, or the two disagree, DSH is right.
_REFINEMENTS = {
    "no_connection": {"refused", "unknown_host", "tls"},
    "rejected": {"not_mcp", "rate_limited", "unauthorized", "forbidden", "server_error"},
    "unexplained": {"refused", "unknown_host", "tls", "not_mcp", "unauthorized", "forbidden", "server_error"},
}


class Findings(NamedTuple):
    by_key: dict[str, Any]

    def refine(self, row: Row, cause: Cause, now: float) -> Cause:
        found = self.by_key.get(key_of(row))
        if found and now - found["time"] < LIFETIME and found["code"] in _REFINEMENTS.get(cause.code, ()):
            return Cause(found["code"], found["details"])
        return cause


def key_of(row: Row) -> str:
    """The same in every profile and process. Hand-written rows of two profiles can share an id."""
    return f"{row.id} {zlib.crc32(ascii(row.url).encode())}"


def path(home: Home) -> Path:
    return home.state / "probes.json"


def read(home: Home) -> Findings:
    stored = files.read_state(path(home))
    return Findings(stored["rows"] if stored.get("format") == FORMAT else {})


def record(home: Home, by_key: Mapping[str, Cause | None], now: float) -> None:
    """None means that the server answered."""
    recent = {key: found for key, found in read(home).by_key.items() if now - found["time"] < LIFETIME}
    for key, cause in by_key.items():
        recent.pop(key, None)
        if cause:
            recent[key] = {"time": now, "code": cause.code, "details": dict(cause.details)}
    files.write_state(path(home), {"format": FORMAT, "rows": recent}, durable=False)
