import json
import re
import subprocess
from pathlib import Path

from tests.rig.waiting import require
from watcher import web

STATIC = Path(web.__file__).with_name("static")


def test_every_sentence_of_the_page_has_its_chinese():
    module = (STATIC / "lib" / "chinese.js").read_text(encoding="utf-8")
    script = module.replace("export default", "const words =") + "console.log(JSON.stringify(words))"
    chinese = json.loads(subprocess.check_output([require("node")], input=script.encode()))
    source = "".join(path.read_text(encoding="utf-8") for path in STATIC.rglob("*.js"))

    assert set(re.findall(r'\bt\(\s*"([^"]*)"', source)) == set(chinese)
    for english, translated in chinese.items():
        assert set(re.findall(r"\{\w+\}", english)) == set(re.findall(r"\{\w+\}", translated)), english
