"""Showing and saving a change to a user's patch."""

import difflib
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from watcher.core import files, secrets
from watcher.core.problems import WatcherError
from watcher.documents import nodes
from watcher.documents.nodes import Mapping, Node, Sequence
from watcher.dsh import layers, row_settings
from watcher.dsh.home import Home
from watcher.dsh.patch_edits import Patch


def masked_diff(before: str, after: str) -> str:
    """Only the changed lines: their neighbours may be other plugins' secrets."""
    lines = difflib.unified_diff(_masked(before), _masked(after), n=0, lineterm="")
    return "\n".join(list(lines)[2:])


def backups(home: Home) -> Path:
    return home.state / "backups"


def back_up(home: Home, patch: Patch) -> Path:
    owner = "home" if patch.path == home.patch else patch.path.parent.name
    name = f"{owner}-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}.{patch.path.name}"
    home.make_state()
    files.write(backup := backups(home) / name, patch.text)
    return backup


def _masked(text: str) -> list[str]:
    body, pieces, position = text.removeprefix("\ufeff"), [], 0
    for start, end in sorted(set(_secret_spans(nodes.parse(body)))):
        pieces += [body[position:start], secrets.MASK]
        position = end
    lines = ("".join(pieces) + body[position:]).splitlines()
    # A comment may hold the token that was in use before.
    return [
        code + sign + secrets.mask_text(comment) for code, sign, comment in (x.partition(" #") for x in lines)
    ]


def _secret_spans(node: Node | None) -> Iterator[tuple[int, int]]:
    if isinstance(node, Sequence):
        for item in node.items:
            yield from _secret_spans(item)
    elif isinstance(node, Mapping):
        yield from _secret_spans(node.get("insert"))
        if isinstance(config := node.get("config"), Mapping) and config.get("serverName"):
            for key, value in config.pairs:
                yield from _hidden(key.text, value)
        elif config:  # another plugin's, which shows only if it shares a line with a change
            yield config.start, config.end


def _hidden(key: str, node: Node) -> Iterator[tuple[int, int]]:
    """The spans of one setting that masking changes; all of it, if it cannot be understood."""
    spans = [(node.start, node.end)]
    with suppress(WatcherError, TypeError, AttributeError):
        plain = row_settings.settings_of({key: layers.data(node)})
        spans = list(_differing(node, plain.get(key), secrets.mask_server(plain).get(key)))
    yield from spans


def _differing(node: Node, plain: Any, masked: Any) -> Iterator[tuple[int, int]]:
    if plain == masked or node.is_alias:
        return
    if isinstance(node, Mapping) and isinstance(plain, dict):
        for key, value in node.pairs:
            yield from _differing(value, plain[key.text], masked[key.text])
    elif isinstance(node, Sequence):
        for each in zip(node.items, plain, masked, strict=True):
            yield from _differing(*each)
    else:
        yield node.start, node.end
