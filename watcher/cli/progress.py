"""A progress bar for long work. It shows only on a terminal, and goes when the work ends."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def bar(label: str, after: float = 0) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of (done, total). Work that ends within `after` seconds shows nothing."""
    started, shown = time.monotonic(), None

    def advance(done: int, total: int) -> None:
        nonlocal shown
        if not shown and time.monotonic() - started >= after and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress

            shown = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            shown.add_task(label, total=total)
        if shown:
            shown.update(shown.task_ids[0], completed=done, total=total)

    with contextlib.ExitStack() as stack:
        yield advance
