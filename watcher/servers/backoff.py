"""When something may next be tried. The caller keeps the clock."""

from collections.abc import Container


class Backoff:
    def __init__(self, first: float, longest: float) -> None:
        self._first, self._longest = first, longest
        self._tries: dict[str, tuple[float, float]] = {}  # when it was last tried, and the pause after that

    def wait(self, key: str, now: float) -> float:
        """Seconds until the next try is due."""
        last, pause = self._tries.get(key, (now, 0))
        if last > now:  # the clock was set back
            self._tries[key] = (now, pause)
        return max(0, min(last, now) + pause - now)

    def tried(self, key: str, now: float) -> None:
        _, pause = self._tries.get(key, (now, 0))
        self._tries[key] = (now, min(max(self._first, 2 * pause), self._longest))

    def keep(self, troubled: Container[str], now: float) -> None:
        """Forget what is well again, but not before its first pause is over: it may be flapping."""
        self._tries = {
            key: (last, pause)
            for key, (last, pause) in self._tries.items()
            if key in troubled or now - last < self._first
        }
