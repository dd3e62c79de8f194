"""The user's file manager."""

from pathlib import Path

import click

from watcher.core.language import tr
from watcher.core.problems import Problem, WatcherError


def reveal(path: Path) -> None:
    """Open a folder, or the folder that holds a file."""
    if click.launch(str(path), locate=not path.is_dir()):
        raise WatcherError(
            Problem(tr("no file manager could be started"), tr("Open {path} yourself.", path=path))
        )
