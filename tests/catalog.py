"""`make messages`: brings the Chinese catalog up to date with the source, and compiles it."""

import io
from pathlib import Path

from babel.messages import Catalog, extract, mofile, pofile

import watcher
from watcher.core.language import CATALOGS

SOURCE = CATALOGS / "zh_CN/LC_MESSAGES/watcher.po"
COMPILED = SOURCE.with_suffix(".mo")


def sentences():
    found = extract.extract_from_dir(Path(watcher.__file__).parent, keywords={"tr": None, "later": None})
    return list(dict.fromkeys(sentence for _, _, sentence, _, _ in found))


def read():
    with SOURCE.open("rb") as file:
        return pofile.read_po(file)


def compiled(catalog):
    content = io.BytesIO()
    mofile.write_mo(content, catalog)
    return content.getvalue()


def main():
    catalog, template = read(), Catalog()
    for sentence in sentences():
        template.add(sentence)
    catalog.update(template, no_fuzzy_matching=True, update_creation_date=False)
    with SOURCE.open("wb") as file:
        pofile.write_po(file, catalog, width=0, ignore_obsolete=True)
    COMPILED.write_bytes(compiled(read()))
    print(f"{sum(not message.string for message in catalog)} sentences in {SOURCE.name} are not translated.")


if __name__ == "__main__":
    main()
