"""Code, paths, URLs, names and placeholders never reach the model. A marker such as {7} stands in."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

MARKER = re.compile(r"\{([0-9]{1,6})\}")
URL = r"""[A-Za-z][A-Za-z0-9+.-]{1,20}://(?:[!#-&*-;=?-Z^_a-~]|\([!-'*-~]{0,200}\))*[\w/=#})]"""

_LITERAL = re.compile(
    rf"""
    (?P<block>
        ^[ \t>]*(?P<fence>`{{3,}}(?![^\n]*`)|~{{3,}}) (?s:.*?) (?:\n[ \t>]*(?P=fence)[`~]*[ \t]*$|\Z)
      | (?<=\n\n)(?:[ ]{{4}}|\t)[ \t]*[a-z$\#./{{<][^\n]*(?:\n+(?:[ ]{{4}}|\t)[^\n]*)*  # indented code
    )
    | (?P<ticks>`{{1,3}})(?!`)[^\n]{{1,1000}}?(?P=ticks)
    | {URL}
    | (?<=\]\()[^)\s]{{1,2000}}                                   # a link's target
    | \$?\{{\{{?[^{{}}\n]{{0,200}}\}}\}}? | \$\w+ | %(?:\(\w+\))?[sd]\b | %\w+%
    | </?[A-Za-z][^<>\n]{{0,200}}>
    | (?P<word>(?:[A-Z]:\\)?[\w~./\\@+-]*[\w/\\+] | [~./\\@+-]+)
    """,
    re.VERBOSE | re.MULTILINE | re.ASCII,
)
_LOOKS_LIKE_CODE = re.compile(
    r"""
      [A-Za-z0-9]_+[A-Za-z0-9] | [a-z][A-Z]                       # snake_case, camelCase
    | ^--?[A-Za-z]                                                # a flag
    | ^[~.]*[/\\]\w | \w/$ | \w\\+\w | ^(?:src|lib|bin|docs?|tests?|scripts|assets|references)/
    | ^\.[A-Za-z] | \w\w\.[A-Za-z] | \w\.[a-z]{2}                 # a file or a host, but not "e.g."
    | @\w
    """,
    re.VERBOSE,
)
_PROSE = re.compile(r"[^\W\d_A-Z]|[A-Z]{6}")  # any letter, but those of an acronym


class Literal(NamedTuple):
    start: int
    end: int
    is_block: bool


def literals(text: str, names: Collection[str] = ()) -> Iterator[Literal]:
    """`names` are the names of skills and tools. Only those with a hyphen can be told from words."""
    for match in _LITERAL.finditer(text):
        word = match["word"]
        if not word or ((not word.islower() or not word.isalpha()) and _is_name(word, names)):
            yield Literal(*match.span(), is_block=bool(match["block"]))


def _is_name(word: str, names: Collection[str]) -> bool:
    return ("-" in word and word in names) or bool(_LOOKS_LIKE_CODE.search(word))


class Shielded:
    """`numbers` runs on through a whole request, so a reply under the wrong id has the wrong markers."""

    def __init__(self, text: str, numbers: Iterator[int], names: Collection[str] = ()) -> None:
        self._hidden: dict[str, tuple[str, bool]] = {}
        parts, position = [], 0
        for start, end, is_block in literals(text, names):
            number = str(next(numbers))
            self._hidden[number] = text[start:end], is_block
            parts += [text[position:start], f"{{{number}}}"]
            position = end
        self.original = text
        self.text = "".join(parts) + text[position:]
        self.prose = MARKER.sub(" ", self.text)

    @property
    def has_prose(self) -> bool:
        return bool(_PROSE.search(self.prose))

    def restore(self, reply: str) -> str | None:
        """None unless every marker came back, and no other."""
        if set(MARKER.findall(reply)) != self._hidden.keys():
            return None

        def original(marker: re.Match[str]) -> str:
            literal, is_block = self._hidden[marker[1]]
            before, after = reply[: marker.start()][-1:], reply[marker.end() : marker.end() + 1]
            if is_block:  # it is code only on lines of its own
                return "\n" * (before not in "\n") + literal + "\n" * (after not in "\n")
            return literal

        return MARKER.sub(original, reply)
