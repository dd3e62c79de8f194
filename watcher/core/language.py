"""Words for people, in the language of whoever is asking: English unless a page says otherwise."""

import gettext
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

CATALOGS = Path(__file__).parent.parent / "locale"

_catalog: ContextVar[gettext.NullTranslations | None] = ContextVar("catalog", default=None)


def tr(template: str, /, **values: object) -> str:
    """The template in the current language, with its `{names}` filled in if there are values."""
    if catalog := _catalog.get():
        template = catalog.gettext(template)
    return template.format(**values) if values else template


def later(template: str) -> str:
    """Marks a constant for the catalog; it goes through `tr` where it is shown."""
    return template


@contextmanager
def speaking(language: str) -> Iterator[None]:
    token = _catalog.set(gettext.translation("watcher", CATALOGS, [language], fallback=True))
    try:
        yield
    finally:
        _catalog.reset(token)
