"""Files as people write them, each with the description that DSH reads, or why it drops the skill."""

from watcher.dsh.skill_files import Flaw


def _front(lines):
    return f"---\nname: NAME\n{lines}\n---\nBody.\n"


_PLAIN = _front("description: Sorts.")

SAMPLES = {
    "literal": (_front("description: |\n  Sorts.\n  Use when: asked."), "Sorts.\nUse when: asked.\n"),
    "folded": (_front("description: >-\n  Sorts.\n  Use when: asked."), "Sorts. Use when: asked."),
    "wrapped": (_front("description: Sorts\n  imports."), "Sorts imports."),
    "next-line": (_front("description:\n  Sorts imports."), "Sorts imports."),
    "flow": ("---\n{name: NAME,\ndescription: Sorts.}\n---\n", "Sorts."),
    "indented": ("---\n  name: NAME\n  description: Sorts.\n---", "Sorts."),
    "crlf": (_front("description: |-\n  One.\n  Two.").replace("\n", "\r\n"), "One.\nTwo."),
    "bom": ("\ufeff" + _PLAIN, "Sorts."),
    "yes-word": (_front("description: yes"), "yes"),
    "date": (_front("description: 2024-01-01"), "2024-01-01"),
    "underscored": (_front("description: 1_000"), "1_000"),
    "tagged": (_front("description: !!str 12"), "12"),
    "alias": (_front("title: &t Sorts.\ndescription: *t"), "Sorts."),
    "comment": (_front("# why\ndescription: Sorts. # not this"), "Sorts."),
    "tab-after-colon": (_front("description:\tSorts."), "Sorts."),
    "json-emoji": (_front(r'description: "Ships \ud83d\ude80"'), "Ships 🚀"),
    "emoji": (_front("description: 发布 🚀"), "发布 🚀"),
    "separators": (_front("description: a\u2028b\x85c\x1bd"), "a\u2028b\x85c\x1bd"),
    "nested": (_front("description: Sorts.\nmetadata:\n  a: [1, {b: 2}]\ntools:\n- x\n- y"), "Sorts."),
    "closing-bracket": (_front("description: Sorts.\ntools: [\n  a,\n  b\n]"), "Sorts."),
    "hint": (_front("description: Sorts.\nargument-hint: [file]"), "Sorts."),
    "flag-words": (
        _front("description: Sorts.\nuser-invocable: 'No'\ndisable-model-invocation: 1"),
        "Sorts.",
    ),
    "two-hints": (_front("description: Sorts.\nargument-hint: [file] [line]"), Flaw("yaml")),
    "colon": (_front("description: Use when: asked"), Flaw("yaml")),
    "twice": (_front("description: a\ndescription: b"), Flaw("yaml")),
    "twice-nested": (_front("description: a\nmetadata: {x: 1, x: 2}"), Flaw("yaml")),
    "unindented-quote": (_front('description: "One\ntwo."'), Flaw("yaml")),
    "unindented-list": (_front("description: a\ntools: [a,\nb]"), Flaw("yaml")),
    "tab-indent": (_front("description: a\nmetadata:\n\tx: 1"), Flaw("yaml")),
    "backtick": (_front("description: `git` helper"), Flaw("yaml")),
    "no-alias": (_front("description: *bold"), Flaw("yaml")),
    "blank-first": ("\n" + _PLAIN, Flaw("no-start")),
    "space-after": (_PLAIN.replace("---", "--- ", 1), Flaw("no-start")),
    "unclosed": ("---\nname: NAME\ndescription: a\n--- \n", Flaw("no-end")),
    "nothing": ("---\n---\n", Flaw("missing")),
    "capital-key": (_front("Description: a"), Flaw("missing")),
    "null": (_front("description: ~"), Flaw("missing")),
    "number": (_front("description: 1e3"), Flaw("not-string")),
    "list": (_front("description: [a]"), Flaw("not-string")),
    "capital-name": (_PLAIN.replace("NAME", "Big-NAME"), Flaw("name")),
    "flag-y": (_front("description: a\nuser-invocable: y"), Flaw("flag")),
    "flag-empty": (_front("description: a\ndisable-model-invocation:"), Flaw("flag")),
    "old-key": (_front("description: a\nuserInvocable: true"), Flaw("old-key")),
    "latin-1": (_PLAIN + "caf\udce9", Flaw("not-text")),
    "nul": (_PLAIN + "\0", Flaw("not-text")),
    "late-nul": (_PLAIN + "x" * 9000 + "\0", "Sorts."),
}


def content(name):
    return SAMPLES[name][0].replace("NAME", name).encode(errors="surrogateescape")
