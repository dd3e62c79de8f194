"""What was last applied, and the list of changes that led there."""

import json
import os
import time
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from watcher.core import files
from watcher.desired.model import DesiredState, Server, Translation
from watcher.dsh.home import Home
from watcher.reconcile.changes import Change

MAX_BYTES = 4 * 1024 * 1024  # then the older half goes


def applied(home: Home) -> DesiredState:
    stored = files.read_state(home.state / "applied.json")
    servers, overlays = (
        {name: Server(name, settings) for name, settings in stored.get(part, {}).items()}
        for part in ("servers", "overlays")
    )
    translation = Translation(**stored.get("translation", {}))
    return DesiredState(servers, overlays, stored.get("skills", {}), translation, stored.get("commit"))


def record(home: Home, before: DesiredState, state: DesiredState, origin: str, changes: list[Change]) -> None:
    new_commit = state.commit not in (None, before.commit)
    if changes or new_commit:
        entry = {"time": time.time(), "origin": "commit" if new_commit else origin, "commit": state.commit}
        _append(home, entry | {"changes": [change.to_json() for change in changes]})
    snapshot = {
        "format": 1,
        "servers": {name: server.settings for name, server in state.servers.items()},
        "overlays": {name: server.settings for name, server in state.overlays.items()},
        "skills": state.skills,
        "translation": asdict(state.translation),
        "commit": state.commit,
    }
    files.write_state(home.state / "applied.json", snapshot, durable=False)


def entries(home: Home, limit: int) -> list[dict[str, Any]]:
    """Newest first. A line that a crash cut short is passed over."""
    found: list[dict[str, Any]] = []
    with suppress(FileNotFoundError):
        for line in reversed((home.state / "history.jsonl").read_bytes().split(b"\n")):
            if len(found) == limit:
                break
            with suppress(ValueError):
                found.append(json.loads(line))
    return found


def _append(home: Home, entry: dict[str, Any]) -> None:
    path = home.state / "history.jsonl"
    with open(path, "ab", opener=lambda name, flags: os.open(name, flags, files.PRIVATE)) as file:
        file.write(b"\n" + json.dumps(entry).encode())  # starting a line survives a torn one before it
        size = file.tell()
    if size > MAX_BYTES:
        lines = path.read_bytes().split(b"\n")
        files.write(path, b"\n".join(lines[len(lines) // 2 :]))
