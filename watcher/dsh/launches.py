"""A DSH that was running before its profile was mounted has no bridge yet, and so has not reported."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from watcher.dsh import reports
from watcher.dsh.home import Home

_PATIENCE = 20.0  # DSH takes about two seconds to notice a new bundle
_PROGRAM = re.compile(
    r"(?i)(?:^|[/\\])(?:dsh(?:\.exe|\.m?js)?|deepseek[- ]harness[^/\\]*)$|@deepseek-ai[/\\]dsh[/\\]"
)


def wait_for_bridge(home: Home) -> None:
    """Call it after a first mount. It returns at once if no DSH is running on this home."""
    deadline = time.monotonic() + _PATIENCE
    # The SDK's profile rereads nothing while it runs, so there is nothing to wait for.
    if any({"sdk", "--profile=sdk"}.isdisjoint(words) for words in _command_lines(home)):
        while time.monotonic() < deadline and not any(each.booted for each in reports.live(home)):
            time.sleep(0.05)


def is_launched(home: Home) -> bool:
    """Whether any DSH is running on this home, with a bridge or without."""
    return any(_command_lines(home))


def _command_lines(home: Home) -> Iterator[list[str]]:
    import psutil

    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if any(map(_PROGRAM.search, (words := process.cmdline())[:2])):
                environment = process.environ()
                given = environment.get("DSH_HOME") or f"{environment.get('HOME', '~')}/.dsh"
                if (process.cwd() / Path(given).expanduser()).samefile(home.root):
                    yield words
