"""Names that DSH accepts, for servers that other clients call anything at all."""

import re
import unicodedata
import zlib
from collections.abc import Iterator
from itertools import count

_LONGEST = 32
_VALID = re.compile(rf"[A-Za-z0-9_-]{{1,{_LONGEST}}}")


def is_valid(name: str) -> bool:
    return bool(_VALID.fullmatch(name))


def slug(name: str) -> str:
    if is_valid(name):
        return name
    letters = "".join(each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each))
    kept = re.sub(r"[^A-Za-z0-9_]+", "-", letters).strip("-")[:_LONGEST].rstrip("-")
    # A name in another script leaves nothing. Its checksum gives the same name at every import.
    return kept or f"server-{zlib.crc32(ascii(letters.strip()).encode()):08x}"


def numbered(name: str) -> Iterator[str]:
    for number in count(2):
        yield f"{name[: _LONGEST - len(str(number)) - 1]}-{number}"
