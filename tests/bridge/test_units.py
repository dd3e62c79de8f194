import json
import random
import subprocess
from fnmatch import fnmatchcase
from pathlib import Path

from tests.rig.waiting import require
from watcher.dsh import reports


def node(*args, input=None):
    done = subprocess.run([require("node"), *args], input=input, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_bridges_own_tests_pass():
    assert "# fail 0" in node("--test", "--test-reporter=tap", Path(__file__).with_name("units.test.mjs"))


def test_the_bridge_and_python_read_a_pattern_alike():
    chance = random.Random(1)

    def text(alphabet, longest):
        return "".join(chance.choices(alphabet, k=chance.randint(0, longest)))

    cases = [(text("ab*?[[]]!-.\\文", 7), text("ab[]!-.\\文", 3)) for _ in range(30_000)]
    script = f"""
        import {{ readFileSync }} from "node:fs";
        import {{ matchesAny }} from "{(Path(reports.__file__).with_name("bundle") / "globs.mjs").as_uri()}";
        const cases = JSON.parse(readFileSync(0, "utf8"));
        console.log(JSON.stringify(cases.map(([pattern, name]) => matchesAny([pattern], name))));
    """
    answers = json.loads(node("--input-type=module", "-e", script, input=json.dumps(cases)))
    differing = [
        case for case, answer in zip(cases, answers, strict=True) if answer != fnmatchcase(*case[::-1])
    ]
    assert differing == []
