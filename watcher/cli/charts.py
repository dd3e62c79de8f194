"""Charts made of block characters. Anything above zero shows, however small."""

import math
from collections.abc import Iterator, Sequence

from watcher.cli.output import Styled

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_HEIGHT = 6
_COLUMN_WIDTH = 4


def sparkline(values: Sequence[int]) -> str:
    top = max(values)
    return "".join(_EIGHTHS[math.ceil(8 * value / top)] if value else "·" for value in values)


def columns(labels: Sequence[str], values: Sequence[int]) -> Iterator[list[str | Styled]]:
    """The lines of a column chart, with each value above its column and each label below."""
    top = max(*values, 1)
    heights = [math.ceil(8 * _HEIGHT * value / top) for value in values]
    for row in reversed(range(_HEIGHT + 1)):
        line: list[str | Styled] = []
        for value, height in zip(values, heights, strict=True):
            if (filled := height - 8 * row) > 0:
                line.append(Styled(_EIGHTHS[min(8, filled)] * _COLUMN_WIDTH, "cyan"))
            else:
                is_just_above = value and filled > -8
                line.append((short(value) if is_just_above else "").center(_COLUMN_WIDTH))
            line.append(" ")
        yield line
    yield [Styled("─" * ((_COLUMN_WIDTH + 1) * len(values) - 1), dim=True)]
    yield [Styled(" ".join(label.center(_COLUMN_WIDTH) for label in labels), dim=True)]


def short(number: float) -> str:
    """At most four characters: 950, 1.2k, 34k, 5.6M."""
    for unit in ("", "k", "M", "G"):
        if number < 999.5:
            return f"{number:.1f}{unit}" if unit and number < 9.95 else f"{number:.0f}{unit}"
        number /= 1000
    return f"{number:.0f}T"
