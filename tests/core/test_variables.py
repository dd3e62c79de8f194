import pytest
from hypothesis import given
from hypothesis import strategies as st

from watcher.core import durations, variables


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("a${A}b", "a1b"),
        ("${EMPTY:-d}${B:-}", "d"),
        ("${EMPTY}", ""),
        ("$${A}", "${A}"),
        ("$A $$ }", "$A $$ }"),
    ],
)
def test_resolving(template, value):
    assert variables.resolve(template, {"A": "1", "EMPTY": ""}) == value


def test_an_unset_variable_is_named():
    with pytest.raises(KeyError, match="MISSING"):
        variables.resolve("${MISSING}", {})


@pytest.mark.parametrize("template", ["${", "${}", "${1A}", "${env:A}", "${A", "${A:-${B}}"])
def test_malformed_references(template):
    with pytest.raises(ValueError, match="malformed"):
        variables.split(template)


@given(st.text("${}A:-"))
def test_escaped_text_comes_back_unchanged(literal):
    assert variables.resolve(variables.escape(literal), {}) == literal


@pytest.mark.parametrize(("text", "seconds"), [("500ms", 0.5), ("90S", 90), ("1h30m", 5400), ("1.5 m", 90)])
def test_durations(text, seconds):
    assert durations.seconds(text) == durations.seconds(durations.exact(seconds)) == seconds
