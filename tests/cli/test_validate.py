from watcher.cli import main
from watcher.core import files


def test_a_team_folder_is_checked_with_no_home(home, cli, tmp_path):
    files.write(tmp_path / "team/a.yaml", "servers: {a: {command: x}}")
    files.write(tmp_path / "team/skills/one/data.yaml", "not: desired state")
    assert "Valid: 1 server." in cli("validate", tmp_path / "team").text
    files.write(tmp_path / "team/b,c.yaml", "\nservers: {a: {command: x}}")
    annotation = cli("validate", "team", "--github", cwd=tmp_path, status=1).stdout
    assert annotation.startswith("::error file=team/b%2Cc.yaml,line=2::")
    assert "also declared in team/a.yaml:1" in annotation
    assert not home.root.exists()


def test_only_a_source_is_held_to_a_sources_rules(cli, tmp_path):
    files.write(tmp_path / "a.yaml", "translation: {language: de}")
    assert cli.json("validate", tmp_path / "a.yaml")["valid"]
    assert "only servers and skills" in cli("validate", tmp_path / "a.yaml", "--source", status=1).text


def test_exit_codes(cli):
    assert "No such file" in cli("validate", "nowhere.yaml", status=1).text
    cli("validate", "--no-such-option", status=2)
    cli("run", "--listen", "9788", status=2)


def test_every_command_has_help():
    def check(group):
        for name in group.table:
            assert group.get_command(None, name).help

    check(main.main)
    check(main.server)
