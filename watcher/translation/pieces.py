"""Cuts a long text into pieces that are sent and cached apart, so that an edit costs only its own section."""

import bisect
import re
from functools import lru_cache

MAX_TEXT = 200_000  # characters
MAX_PIECE = 2000  # characters, code blocks aside
MIN_SECTION = 200

_HEADING = re.compile(r"\n(?=#{1,6} )")
_BREAKS = [re.compile(each) for each in (r"\n\n+", r"\n", r"[.!?] |[。！？]", r"\s", r"(?s).")]  # best first


def split(text: str) -> tuple[str, ...]:
    """Joined, the pieces are the text."""
    return (text,) if len(text) <= MAX_PIECE else _split_long(text)


@lru_cache(maxsize=64)
def _split_long(text: str) -> tuple[str, ...]:
    from watcher.translation import shielding

    literals = list(shielding.literals(text))
    starts = [literal.start for literal in literals]

    def literal_end(position: int) -> int:
        """The end of the literal that a cut here would break, or else the position itself."""
        index = bisect.bisect_left(starts, position) - 1
        return max(position, literals[index].end) if index >= 0 else position

    def cuts(pattern: re.Pattern[str], start: int) -> list[int]:
        ends = (match.end() for match in pattern.finditer(text, start + MIN_SECTION, start + MAX_PIECE))
        return [end for end in ends if literal_end(end) == end]

    def cut(start: int) -> int:
        if headings := cuts(_HEADING, start):
            return headings[0]
        if len(text) - start <= MAX_PIECE:
            return len(text)
        best = next(filter(None, (cuts(pattern, start) for pattern in _BREAKS)), None)
        return best[-1] if best else literal_end(start + MAX_PIECE)

    pieces, start = [], 0
    while start < len(text):
        end = cut(start)
        pieces.append(text[start:end])
        start = end
    return tuple(pieces)
