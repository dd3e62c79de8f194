"""When a flow's next pass is due, and why. Equal requests merge."""

import threading
import time
from collections.abc import Hashable
from pathlib import Path

from watcher.agent.flow import Due

MAX_PATHS = 20_000  # past this, looking at everything is cheaper than remembering
PATIENCE = 5  # a steady stream of events holds a pass back for at most this many quiet periods


class Agenda:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._paths: set[Path] = set()
        self._everything = False
        self._quiet: dict[float, tuple[float, float]] = {}  # by its length: when it ends, and at the latest
        self._alarms: dict[Hashable, tuple[float, bool]] = {}  # by name: when, and whether for everything
        self._closed = False

    def add(self, path: Path | None, quiet: float = 0) -> None:
        """Look at the path, or with None at everything, once it has been quiet for so long."""
        now = time.monotonic()
        with self._changed:
            if path is None or len(self._paths) >= MAX_PATHS:
                self._everything = True
            else:
                self._paths.add(path)
            if quiet not in self._quiet:
                self._changed.notify()
            _, latest = self._quiet.get(quiet, (0, now + PATIENCE * quiet))
            self._quiet[quiet] = (min(now + quiet, latest), latest)

    def set_alarm(self, name: str, seconds: float | None, *, everything: bool = False) -> None:
        with self._changed:
            self._alarms.pop(name, None)
            if seconds is not None:
                self._alarms[name] = (time.monotonic() + seconds, everything)
                self._changed.notify()

    def next(self) -> Due | None:
        """Waits for a pass to fall due. None once closed."""
        with self._changed:
            while not self._closed:
                now = time.monotonic()
                first = min(
                    (when for when, _ in (*self._quiet.values(), *self._alarms.values())), default=None
                )
                if first is not None and first <= now:
                    return self._take(now)
                self._changed.wait(None if first is None else first - now)
            return None

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def _take(self, now: float) -> Due:
        rung = [self._alarms.pop(name) for name, (when, _) in list(self._alarms.items()) if when <= now]
        due = Due(frozenset(self._paths), self._everything or any(everything for _, everything in rung))
        self._paths, self._everything, self._quiet = set(), False, {}
        return due
