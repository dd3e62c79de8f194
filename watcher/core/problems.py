"""What went wrong, where, and what to do about it."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal

from watcher.core.language import later, tr

# The system's own words, for the catalog.
later("No space left on device")
later("No such file or directory")
later("Permission denied")
later("Read-only file system")


@dataclass(frozen=True)
class Problem:
    cause: str
    fix: str | None = None
    file: str | None = None
    line: int | None = None
    key: str | None = None
    kind: str = "invalid"  # for scripts and the page: invalid, drift, mount, source, log, ...
    severity: Literal["error", "warning"] = "error"

    @property
    def message(self) -> str:
        place = f"{self.file}:{self.line}" if self.file and self.line else self.file
        what = ": ".join(part for part in (place, self.key, self.cause) if part)
        return tr("{what}. {fix}", what=what, fix=self.fix) if self.fix else what

    def to_json(self) -> dict[str, Any]:
        return {"message": self.message, **asdict(self)}


class WatcherError(Exception):
    """A failure that the user can act on. It is shown as its problems, never as a traceback."""

    def __init__(self, *problems: Problem | str) -> None:
        self.problems = [Problem(each) if isinstance(each, str) else each for each in problems]
        super().__init__(*self.problems)

    def __str__(self) -> str:
        return "\n".join(problem.message for problem in self.problems)


class NotFoundError(WatcherError):
    """Nothing has that name."""


class ConflictError(WatcherError):
    """The change would overwrite something that the user has not seen."""


def errors_in(problems: Iterable[Problem]) -> list[Problem]:
    return [problem for problem in problems if problem.severity == "error"]


def did_you_mean(typed: str, known: Iterable[str]) -> str | None:
    import difflib

    by_folded = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(typed.casefold(), by_folded, n=1)
    return tr("Did you mean {name}?", name=by_folded[nearest[0]]) if nearest else None


def unknown_server(name: str, known: Iterable[str]) -> NotFoundError:
    fix = did_you_mean(name, known) or tr("`dsh-watcher server list` shows them all.")
    return NotFoundError(Problem(tr("no server is named {name}", name=name), fix, kind="unknown"))


def from_os_error(error: OSError) -> Problem:
    file = error.filename2 or error.filename
    return Problem(tr(error.strerror or str(error)), file=str(file) if file else None, kind="file")
