import pytest

from tests.skills.front_matter_samples import SAMPLES, content
from watcher.core.problems import WatcherError
from watcher.skills import flags

VALID = [name for name, (_, read) in SAMPLES.items() if isinstance(read, str) and name != "flag-words"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "SKILL.md"


@pytest.mark.parametrize("name", VALID)
def test_off_and_on_again_gives_the_same_bytes(home, path, name):
    path.write_bytes(content(name))
    assert flags.switch(home, path, enabled=False) == (name, SAMPLES[name][1], False, False)
    assert flags.switch(home, path, enabled=False) is None
    flags.switch(home, path, enabled=True)
    assert path.read_bytes() == content(name)


def test_only_the_values_change_and_their_spelling_comes_back(home, path):
    lines = ["name: a", "user-invocable:  'No'  # mine", "description: b", "disable-model-invocation: ON"]
    text = "\r\n".join(["---", *lines, "---", ""])
    path.write_bytes(text.encode())
    flags.switch(home, path, enabled=True)
    assert path.read_bytes().decode() == text.replace("'No'", "true").replace("ON", "false")
    flags.switch(home, path, enabled=False)
    assert path.read_bytes().decode() == text


def test_undoing_keeps_the_authors_flag_and_later_edits(home, path):
    text = "---\nname: a\ndescription: old\ndisable-model-invocation: yes\n---\nold\n"
    path.write_text(text)
    flags.switch(home, path, enabled=False)
    path.write_text(path.read_text().replace("old", "newer"))
    assert flags.switch(home, path, enabled=True) == ("a", "newer", False, True)
    assert path.read_text() == text.replace("old", "newer")


@pytest.mark.parametrize("lines", ["user-invocable: &on true\nother: *on", "..."])
def test_refuses_where_more_than_the_flags_would_change(home, path, lines):
    path.write_text(text := f"---\nname: a\ndescription: b\n{lines}\n---\n")
    with pytest.raises(WatcherError, match="by hand"):
        flags.switch(home, path, enabled=False)
    assert path.read_text() == text
