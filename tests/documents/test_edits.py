import json

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from watcher.core.problems import WatcherError
from watcher.desired import schema
from watcher.documents import edits, nodes
from watcher.documents.edits import REMOVE, Edit

FILE = """\
---
# Top.
servers:
    # About files.
    files:
        command: 'npx'   # the runner
        args:
          - -y  # no questions
          - pkg
        # env: {A: b}

    wiki: {url: "https://wiki.test/mcp", enabled: no}  # off for now
# The end.
"""


def edit(text, *changes):
    return edits.apply(
        text, schema.LOCAL_FILE, [Edit(tuple(path.split(".")), value) for path, value in changes]
    )


def meaning(text):
    root = nodes.parse(text)
    return schema.LOCAL_FILE.check(root) if root else {}


@pytest.mark.parametrize(
    ("change", "old", "new"),
    [
        (("servers.files.command", "uvx"), "'npx'", "uvx"),
        (("servers.files.args", ["-y", "pkg", "0123"]), "- pkg\n", '- pkg\n          - "0123"\n'),
        (("servers.files.args", ["-y", "other"]), "- pkg", "- other"),
        (("servers.files.enabled", False), "- pkg\n", "- pkg\n        enabled: false\n"),
        (("servers.wiki.enabled", REMOVE), ", enabled: no", ""),
        (("servers.wiki.timeout", "90s"), "enabled: no", "enabled: no, timeout: 90s"),
        (("servers.wiki", REMOVE), FILE.splitlines(keepends=True)[-2], ""),
        (("servers.new", {"command": "x"}), "now\n", "now\n    new:\n        command: x\n"),
        (("servers.files", {"command": "uvx", "args": ["-y", "pkg"]}), "'npx'", "uvx"),
        (("servers.wiki.enabled", False), "", ""),
    ],
)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_only_the_changed_text_changes(change, old, new, saved):
    assert edit(saved(FILE), change) == saved(FILE.replace(old, new))


@pytest.mark.parametrize(
    "text", ["", "# Only this.", "servers:", "servers: {}  # none\n", "---\n", "{}", "Servers: ~"]
)
def test_the_first_server(text):
    edited = edit(text, ("servers.a", {"command": "x"}))
    assert meaning(edited) == {"servers": {"a": {"command": "x"}}}
    assert text.partition("#")[2].strip() in edited


def test_removing_the_last_server_leaves_a_valid_file():
    assert edit("servers:\n  a: {command: x}\n", ("servers.a", REMOVE)) == "servers:\n"


def test_an_edit_does_not_leak_through_an_anchor():
    text = "servers:\n  a: &base\n    command: x\n  b: *base\n  c:\n    <<: *base\n    cwd: /\n"
    servers = meaning(edit(text, ("servers.a.command", "y")))["servers"]
    assert servers == {"a": {"command": "y"}, "b": {"command": "x"}, "c": {"command": "x", "cwd": "/"}}


def test_removing_an_anchor_in_use_is_refused():
    with pytest.raises(WatcherError, match="anchor"):
        edit("servers:\n  a: &base {command: x}\n  b: *base\n", ("servers.a", REMOVE))


def test_an_invalid_value_is_refused():
    with pytest.raises(WatcherError, match=r"servers\.files\.url: has both url and command"):
        edit(FILE, ("servers.files.url", "https://x.test"))


texts = st.one_of(
    st.text(st.characters(codec="utf-8", exclude_characters="\0$")), st.text(" \n#:-'\"[]{},&*!|>a1")
)
entries = st.fixed_dictionaries(
    {"command": texts.filter(str.strip)},
    optional={
        "args": st.lists(texts, max_size=4),
        "env": st.dictionaries(st.sampled_from(["A", "no", "1", "<<"]), texts, min_size=1),
        "enabled": st.booleans(),
    },
)
declared = st.dictionaries(st.sampled_from(["a", "b", "on", "1e3", "-"]), entries, max_size=4)
layouts = st.sampled_from(
    [
        lambda data: yaml.dump(data, default_flow_style=False),
        lambda data: yaml.dump(data, default_flow_style=None, indent=4, width=30),
        lambda data: yaml.dump(data, default_flow_style=True),
        lambda data: yaml.dump(data, default_style="|", line_break="\r\n"),
        lambda data: edit("", ("servers", data["servers"])) or "servers:",
        lambda data: json.dumps(data, indent=2),
    ]
)


@settings(max_examples=300)
@example(
    {"a": {"command": "x", "env": {"A": "", "<<": ""}}},
    {"a": {"command": "x", "env": {"B": "", "<<": "0"}}},
    yaml.dump,
)
@given(declared, declared, layouts)
def test_any_file_can_be_edited_into_any_other(before, after, layout):
    edited = edit("# Keep me.\n" + layout({"servers": before}), ("servers", after))
    assert meaning(edited).get("servers", {}) == after
    assert edited.startswith("# Keep me.\n")


@settings(max_examples=500)
@given(
    st.integers(0, len(FILE)), st.integers(0, 12), st.text(" \n\r\t#:-?'\"[]{},&*!|>a\x85\u2028", max_size=4)
)
def test_a_mangled_file_is_edited_rightly_or_refused(at, length, junk):
    text = FILE[:at] + junk + FILE[at + length :]
    try:
        edited = edit(text, ("servers.files", REMOVE), ("servers.new", {"command": "x"}))
    except WatcherError as error:
        assert error.problems[0].fix
    else:
        kept = {name: each for name, each in meaning(text).get("servers", {}).items() if name != "files"}
        assert meaning(edited)["servers"] == kept | {"new": {"command": "x"}}
