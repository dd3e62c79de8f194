"""Errors often quote a call's arguments, which must not be stored. Checksums of the words find them."""

import re
import zlib
from collections.abc import Collection
from typing import Any

_WORD = re.compile(r"\w{3,}|[^\W\x00-\x7f]+")


def of(arguments: Any) -> set[int]:
    found: set[int] = set()
    waiting = [arguments]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
        elif value is not None:
            found.update(map(_checksum, _WORD.findall(str(value))))
    return found


def remove(text: str, echoes: Collection[int], mark: str, *, spare: str = "") -> str:
    """Replace each word that was in the arguments, unless `spare` has it too."""
    spared = _WORD.findall(spare)
    return _WORD.sub(lambda w: mark if _checksum(w[0]) in echoes and w[0] not in spared else w[0], text)


def _checksum(word: str) -> int:
    return zlib.crc32(word.casefold().encode())
