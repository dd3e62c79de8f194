"""Paths that mean something only in one folder. DSH starts a server wherever DSH itself was started."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from watcher.core import variables

_DOTTED = re.compile(r"\.\.?(?:[/\\]|$)")


def is_relative(path: str) -> bool:
    return bool(path) and not path.startswith(("/", "~", "${")) and not PureWindowsPath(path).is_absolute()


def anchored(path: str, folder: Path) -> str:
    return os.path.normpath(Path(variables.escape(str(folder)), path)) if is_relative(path) else path


def needs(folder: Path, command: str, args: Sequence[str]) -> bool:
    """Whether a command line names files in the folder. A bare command is looked up on PATH instead."""
    words = [command] if re.search(r"[/\\]", command) else []
    words += [arg.partition("=")[2] if arg.startswith("-") else arg for arg in args]
    # Unlike Path.exists, os.path.exists takes any text, however long.
    return any(_DOTTED.match(word) or os.path.exists(folder / word) for word in filter(is_relative, words))  # noqa: PTH110
