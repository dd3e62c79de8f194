"""A skill's Markdown as HTML that can neither run nor load anything."""

from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

_OUTSIDE = ("http://", "https://", "mailto:")


class _Renderer(RendererHTML):
    def link_open(self, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
        link = tokens[index]
        target = str(link.attrs["href"])
        if target.lower().startswith(_OUTSIDE):
            link.attrs |= {"target": "_blank", "rel": "noreferrer"}
        else:  # a file beside the skill, which is not the page's to serve
            link.attrs = {"title": target}
        return self.renderToken(tokens, index, options, env)

    def td_open(self, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
        tokens[index].attrs = {}  # alignment comes as an inline style, which the page's policy forbids
        return self.renderToken(tokens, index, options, env)

    th_open = td_open


_PARSER = MarkdownIt("js-default", renderer_cls=_Renderer).disable("image")


def to_html(markdown: str) -> str:
    return str(_PARSER.render(markdown))
