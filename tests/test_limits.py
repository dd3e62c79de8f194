"""Each stated limit, just under it and far past it, with the command's memory and processor time capped.

The caps are generous: they catch work that grows faster than its input, and do not measure speed.
"""

import json
import sys

import pytest
import zstandard

from tests.rig import logs
from tests.rig.git import Link, Remote, skill
from tests.rig.model import Model
from tests.rig.skills import use_endpoint, write_skill
from tests.rig.watcher import Cli, declare, declared_rows, make_profile
from watcher.core import files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the caps")

MIB = 2**20
CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (768 << 20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from watcher.cli.main import main
main()
"""


@pytest.fixture
def capped(home):
    make_profile(home)
    return Cli(home, [sys.executable, "-c", CAPPED])


def servers(count, prefix="s"):
    return "servers:\n" + "".join(
        f"  {prefix}{n}: {{command: run, args: [-y, p{n}]}}\n" for n in range(count)
    )


def sparse(path, size):
    files.write(path, "")
    with path.open("r+b") as file:
        file.truncate(size)
    return path


def test_the_largest_desired_file_is_applied_shown_and_edited(home, capped):
    path = declare(home, servers(23_000))
    assert 0.9 * MIB < path.stat().st_size < MIB
    capped("apply")
    capped("server", "disable", "s9")
    assert len(capped.json("server", "list")) == 23_000


def test_the_most_desired_files(home, capped):
    for number in range(2000):
        declare(home, servers(1, f"s{number}-"), f"{number}.yaml")
    capped("apply")
    assert len(declared_rows(home)) == 2000
    declare(home, "servers:", "one-more.yaml")
    assert "more than 2000 YAML files" in capped("apply", status=1).text
    assert len(declared_rows(home)) == 2000


@pytest.mark.parametrize(
    "value",
    ["a" * 1_000_000, "a-" * 500_000, "${A}" * 250_000, "a=" * 500_000, "x://" * 250_000, "key=" * 250_000],
    ids=["word", "hyphens", "variables", "pairs", "schemes", "secrets"],
)
def test_the_longest_value_is_masked_and_shown(home, capped, value):
    declare(home, {"servers": {"long": {"command": "run", "args": [value]}}})
    capped("apply")
    for command in ("status", "export", "doctor"):
        assert "long" in capped(command).stdout


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("servers: " + "[" * 500_000, " nest"),
        ("servers: " + "{a: " * 200_000, " nest"),
        ("- " * 500_000, " nest"),
        (
            "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 50}]\n" for n in range(25)),
            "alias",
        ),
        ("servers:\n" + "".join(f"  s{n}: {{comand: x}}\n" for n in range(40_000)), "Did you mean command"),
    ],
    ids=["lists", "mappings", "items", "aliases", "mistakes"],
)
def test_desired_state_past_a_limit(home, capped, text, cause):
    declare(home, text)
    assert cause in capped("validate", status=1).text


def test_files_far_too_large_are_never_read(home, capped, tmp_path):
    for path in (home.desired / "a.yaml", home.config, home.watcher / "errors.yaml"):
        sparse(path, 4096 * MIB)
    sparse(home.skills / "large/SKILL.md", 4096 * MIB)
    sparse(home.profiles / "web/cordis.patch.yml", 4096 * MIB)
    assert capped("status").text.count("larger than 1024 KiB") == 3
    assert "larger than 16 MiB" in capped("skill", "list").text
    assert "larger than" in capped("server", "adopt", "--all", status=1).text
    assert "64 MiB" in capped("import", sparse(tmp_path / "large.json", 4096 * MIB), status=1).text


def test_imports(home, capped, tmp_path):
    def document(count, **more):
        entries = {f"s{n}": {"command": "run", "env": {"TOKEN": f"t{n}"}} for n in range(count)}
        (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": entries, **more}))
        return tmp_path / "mcp.json"

    assert "5000" in capped("import", document(200_000), status=1).text.replace(",", "")
    assert "nested" in capped("import", "-", input='{"a":' * 1_000_000, status=1).text
    assert "5000 added" in capped("import", document(5000, history=["an old prompt"] * 3_000_000)).text


def test_skills(home, capped):
    write_skill(home.skills, "longest", body="A step.\n" * 2_000_000)
    write_skill(home.skills, "deep", extra="metadata: " + "[" * 1_000_000 + "\n")
    write_skill(home.skills, "wide", extra="".join(f"key{n}: value\n" for n in range(200_000)))
    listed = {each["name"]: each for each in capped.json("skill", "list")}
    assert [listed[name]["state"] for name in ("longest", "deep", "wide")] == ["enabled", "broken", "enabled"]
    assert len(capped.json("skill", "show", "longest")["body"]) > 15_000_000


@pytest.mark.parametrize("piece", ["A step. ", "`", "[a](", "<a ", "{{ ", "a/", "a_", "\n", "```\n", "$a"])
def test_the_longest_text_to_translate(home, capped, piece):
    write_skill(home.skills, "longest", body=("Do this " + piece * 200_000)[:199_990] + " now.")
    write_skill(home.skills, "longer", body=f"Do this {piece * 2_000_000} now.")
    with Model() as model:
        use_endpoint(home, model)
        assert capped.json("skill", "show", "longest")["translation"]["description"]
        assert "200,000" in capped.json("skill", "show", "longer")["translation"]["reason"]


def test_logs(home, capped):
    truth = logs.Truth()
    longest, endless, names = (logs.SessionLog(home, truth=truth) for _ in range(3))
    longest.call(text="x" * 63 * MIB)
    longest.call(error="server", text="Error: Internal error " + "/a b" * (10 * MIB))
    squeezer = zstandard.ZstdCompressor(write_checksum=True).compressobj()
    endless.append(b"".join(squeezer.compress(bytes(MIB)) for _ in range(4096)) + squeezer.flush())
    endless.call()
    with names.batch():
        for number in range(20_000):
            names.call(f"s{number % 2000}", f"t{number}")
    report = capped.json("stats")
    assert sum(server["calls"] for server in report["servers"].values()) == truth.calls.total()
    assert len(report["servers"]) == 1001
    assert len(report["problems"]) == 1


def test_a_teams_repository(home, capped, tmp_path):
    remote = Remote(tmp_path)
    remote.push({"skills/big/SKILL.md": skill("big"), "skills/big/data": bytes(95 * MIB)})
    capped("source", "set", remote.url, "--yes")
    assert (home.skills / "big/data").stat().st_size == 95 * MIB
    remote.push({"skills/big/more": bytes(10 * MIB)})
    assert "100 MiB" in capped("sync", status=1).text
    forks = {f"level{n}/{side}": Link(f"../level{n + 1}") for n in range(30) for side in "abc"}
    remote.push({"skills/big/more": None, "level30/a.yaml": "servers:", **forks})
    assert "links" in capped("sync", status=1).text
