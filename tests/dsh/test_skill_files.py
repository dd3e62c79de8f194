import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.skills.front_matter_samples import SAMPLES, content
from watcher.dsh import skill_files
from watcher.dsh.skill_files import Flaw, Header


@pytest.mark.parametrize("name", SAMPLES)
def test_reads_the_description_or_names_the_flaw(name):
    expected, read = SAMPLES[name][1], skill_files.parse(content(name))
    if isinstance(expected, Flaw):
        assert read.code == expected.code
    else:
        assert read[:2] == (name, expected)


def test_a_flaw_gives_file_line_cause_and_fix():
    message = skill_files.parse(content("twice")).problem("SKILL.md").message
    assert message.startswith(
        "SKILL.md:4: the front matter is not valid YAML: found the key description twice. Give"
    )


def test_only_a_bundled_skill_may_not_have_a_bom():
    assert skill_files.parse(content("bom"), bundled=True).code == "bom"


def test_deep_nesting_and_huge_files_are_refused():
    assert "nest" in skill_files.parse(b"---\na: " + b"[" * 100_000 + b"\n---\n").detail
    assert skill_files.parse(content("bom") + b"x" * skill_files.MAX_BYTES).code == "too-large"


_FRAGMENTS = [
    "name: a\n",
    "description: ",
    "\n",
    " ",
    "\r",
    "\ufeff",
    r"\ud83d",
    r"\U0000d800",
    *"[]{}\"'&*!|>:-#?%x1",
]


@given(st.lists(st.sampled_from(_FRAGMENTS) | st.text(max_size=2), max_size=12))
def test_any_front_matter_gets_a_verdict(fragments):
    assert isinstance(skill_files.parse(f"---\n{''.join(fragments)}\n---\n".encode()), Header | Flaw)
