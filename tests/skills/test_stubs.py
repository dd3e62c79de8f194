from tests.rig.skills import write_skill
from watcher.dsh import skill_files
from watcher.skills import stubs


def test_leaves_one_stub_for_each_disabled_name(home):
    skill = write_skill(home.skills, "kept")
    assert stubs.reconcile(home, {"kept", "123"}) == []
    assert skill_files.parse(stubs.path_of(home, "123").read_bytes()) == ("123", stubs.MARK, False, False)

    written = stubs.path_of(home, "kept").stat()
    stubs.reconcile(home, {"kept"})
    assert stubs.present(home) == {"kept"}
    assert stubs.path_of(home, "kept").stat().st_ino == written.st_ino

    stubs.reconcile(home, set())
    assert list(home.skills.iterdir()) == [skill.parent]


def test_a_dry_run_or_nothing_to_do_writes_nothing(home):
    stubs.reconcile(home, {"a"}, dry_run=True)
    stubs.reconcile(home, set())
    assert not home.root.exists()


def test_a_users_file_of_that_name_is_never_touched(home):
    home.skills.mkdir(parents=True)
    stubs.path_of(home, "a").write_text("Mine.")
    (problem,) = stubs.reconcile(home, {"a", "b"})
    assert "not ours" in problem.cause
    assert stubs.present(home) == {"b"}
    stubs.reconcile(home, set())
    assert stubs.path_of(home, "a").read_text() == "Mine."
