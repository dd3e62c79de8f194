"""Rows leave and join a user's patch, and every other byte stays."""

import json

import pytest

from watcher.core.problems import WatcherError
from watcher.documents import nodes
from watcher.dsh import expressions, layers, patch_files, row_settings, rows
from watcher.dsh.patch_edits import Patch

A = "    - id: a   # mine\n      config:\n        note: |\n          text\n"
B = "    -\n      id: b\n"
OTHER = "- {id: theme, config: {dark: !!js '1 + 1'}}\n"
NEW = ["- insert:", '    - id: "n"', '      config: {"key": !!js "process.env.K"}']
NEW_TEXT = "\n".join(NEW) + "\n"


def patch(tmp_path, text):
    (path := tmp_path / "cordis.patch.yml").write_bytes(text.encode())
    return Patch(path)


def without(patch, ids):
    inserted = (entry.get("insert") for entry in patch.root.items)
    found = [(row.get("id").text, row.line) for each in inserted if each for row in each.items]
    return patch.without([key for key in found if key[0] in ids])


SAVED = [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n")]


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(
    ("before", "ids", "after"),
    [
        (f"# 顶部 😀\n- insert:\n{A}", "a", "# 顶部 😀\n[]\n"),
        (f"- insert:\n{A}\n    # next\n{B}{OTHER}", "a", f"- insert:\n\n    # next\n{B}{OTHER}"),
        (f"- insert:\n{A}{B}# end", "b", f"- insert:\n{A}# end"),
        (f"---\n{OTHER}- insert:\n    # both\n{A}{B}", "ab", f"---\n{OTHER}    # both\n"),
        (f"- insert:\n{A}{OTHER}- id: a\n  disabled: true", "a", OTHER),
        ("- insert: [{id: a}, {id: b}, {id: c}]\n", "ac", "- insert: [{id: b}]\n"),
        ('[{"insert": [{"id": "a"}]}, {"id": "z"}]', "a", '[{"id": "z"}]'),
        ('[\n  {"id": "z"},\n  {"insert": [\n    {"id": "a"}]}\n]', "a", '[\n  {"id": "z"}\n]'),
        ('[{"insert": [{"id": "a"}]}]\n', "a", "[]\n"),
    ],
)
def test_rows_leave(tmp_path, saved, before, ids, after):
    assert without(patch(tmp_path, saved(before)), ids) == saved(after)


def test_a_row_whose_anchor_is_used_elsewhere_stays(tmp_path):
    text = "- insert:\n  - {id: a, config: &shared {x: 1}}\n  - {id: b, config: *shared}\n"
    with pytest.raises(WatcherError, match="anchor"):
        without(patch(tmp_path, text), "a")


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# top\n[]\n", f"# top\n{NEW_TEXT}"),
        ("# top\n[]", f"# top\n{NEW_TEXT}"),
        ("[] # none yet\n", f" # none yet\n{NEW_TEXT}"),
        ("# only\n# comments", f"# only\n# comments\n{NEW_TEXT}"),
        (f"{OTHER}# end\n...\n", f"{OTHER}{NEW_TEXT}# end\n...\n"),
        (
            '[{"id": "z"}]\n',
            '[{"id": "z"},\n  {"insert": [{"id": "n", "config": {"key": !!js "process.env.K"}}]}]\n',
        ),
    ],
)
def test_rows_join(tmp_path, saved, before, after):
    assert patch(tmp_path, saved(before)).with_entries(NEW) == saved(after)


@pytest.mark.parametrize(
    ("expression", "template"),
    [
        ("process.env.A", "${A}"),
        ("process.env['A'] ?? ''", "${A:-}"),
        ('process.env.A || "it\'s"', "${A:-it's}"),
        ("`Bearer ${process.env.A}`", "Bearer ${A}"),
        ("`${process.env.A ?? 'x'}/$y`", "${A:-x}/$y"),
        ("'${x} ' + process.env.A + (process.env.B || 'b')", "$${x} ${A}${B:-b}"),
    ],
)
def test_variables_are_understood(expression, template):
    assert expressions.as_template(expression) == template


@pytest.mark.parametrize(
    "expression",
    [
        "",
        "process.cwd()",
        "process.env.A.trim()",
        "process.env.A || process.env.B",
        "'a' + process.env.A || 'b'",
        "`${1 + 1}`",
        "process.env.A +",
        "'$' + process.env.A",
        "process.env.A || '{}'",
    ],
)
def test_other_javascript_is_refused(expression):
    with pytest.raises(ValueError):
        expressions.as_template(expression)


def test_our_own_rows_read_back():
    settings = {
        "command": "x",
        "args": ['"$${a}\\ ${A} ${B:-b}', "0123"],
        "env": {"K": "${K}"},
        "timeout": "90s",
    }
    [row] = layers.data(nodes.parse("\n".join(rows.render("a", settings))))
    assert row_settings.settings_of(row["config"]) == settings


@pytest.mark.parametrize("layout", ["block", "json"])
def test_a_diff_hides_secrets(layout):
    config = {"serverName": "a", "args": ["--token", "hunter2", "plain"], "env": {"A": "hunter3", "B": 7}}
    data = [{"insert": [{"config": config}]}, {"id": "other", "config": {"apiKey": "hunter4"}}]
    lines = [f"- {json.dumps(entry)}  # was token=hunter5" for entry in data]
    diff = patch_files.masked_diff(json.dumps(data) if layout == "json" else "\n".join(lines), "[]")
    assert "plain" in diff
    assert "hunter" not in diff
