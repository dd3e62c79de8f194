"""A lived-in home for pictures of the page. Its history is made up, and its Chinese is scripted."""

import json
import random
import time

from tests.rig import logs, skills
from tests.rig.watcher import declare

SERVERS = """\
servers:
  files:
    command: mcp-server-filesystem
    args: [~/notes]
    tools: {exclude: [move_file, write_file]}
  time:
    command: mcp-server-time
    args: [--local-timezone, UTC]
  tracker:
    url: https://mcp.example.com/mcp
    headers: {Authorization: "Bearer ${TRACKER_TOKEN}"}
    note: Ask ops for a token.
  wiki:
    url: https://wiki.example.com/mcp
    enabled: false
translation: {language: zh-CN}
"""

SUMMARIES = {
    "code-review": ("Reviews a change for faults and missing tests.", "审查改动中的缺陷和缺失的测试。"),
    "db-migration": ("Plans a schema change that can be rolled back.", "规划可回滚的数据库结构变更。"),
    "flaky-tests": ("Finds out why a test fails only sometimes.", "查明测试为何偶尔失败。"),
    "incident-report": ("Turns a timeline into a blameless report.", "把事故时间线整理成不追责的复盘报告。"),
    "release-notes": (
        "Drafts release notes from the commits since the last tag, grouped by what they mean to users.",
        "根据上一个标签以来的提交起草发布说明，并按对用户的影响分组。",
    ),
    "spreadsheets": ("Cleans a table and explains its formulas.", "清理表格并解释其中的公式。"),
    "triage": ("Sorts new issues by urgency and owner.", "按紧急程度和负责人整理新问题。"),
}

BODY = """\
## Steps

1. List the commits with `git log --oneline`
2. Leave out what users cannot notice.
3. Put breaking changes first, with the way to upgrade.

| Section | What goes there |
| --- | --- |
| Added | New things that users can do |
| Fixed | What went wrong, and for whom |

```sh
git describe --tags --abbrev=0
```
"""

PHRASES = dict(SUMMARIES.values()) | {
    "Steps": "步骤",
    "List the commits with": "列出所有提交：",
    "Leave out what users cannot notice.": "略去用户察觉不到的改动。",
    "Put breaking changes first, with the way to upgrade.": "把不兼容的变更放在最前，并给出升级方法。",
    "Section": "章节",
    "What goes there": "内容",
    "Added": "新增",
    "New things that users can do": "用户可以使用的新功能",
    "Fixed": "修复",
    "What went wrong, and for whom": "出了什么问题，影响了谁",
    "Get current time in a specific timezone": "获取指定时区的当前时间",
    "Convert time between timezones": "在两个时区之间换算时间",
    "Time to convert in 24-hour format": "要换算的时间，使用二十四小时制",
    "Source IANA timezone name (e.g.,": "来源时区的 IANA 名称（例如",
    "Target IANA timezone name (e.g.,": "目标时区的 IANA 名称（例如",
    "IANA timezone name (e.g.,": "时区的 IANA 名称（例如",
    "). Use ": "）。用户没有给出时区时，使用 ",
    **{
        f" as local timezone if no {which}timezone provided by the user.": " 作为本地时区。"
        for which in ("", "source ", "target ")
    },
    "Say the text back.": "把文本原样返回。",
    "Useful to check that calls arrive.": "可用来确认调用是否送达。",
    "What to say back.": "要返回的内容。",
    "How often to say it.": "重复的次数。",
}

TOOLS = {
    "files": ["read_text_file", "list_directory", "search_files"],
    "tracker": ["get_issue", "list_issues"],
    "wiki": ["search"],
}


def furnish(home):
    (home.root.parent / "notes").mkdir()
    declare(home, SERVERS)
    for index, (name, (summary, _)) in enumerate(SUMMARIES.items()):
        root = home.skills if index < 5 else home.root.parent / ".agents" / "skills"
        skills.write_skill(root, name, summary, BODY)
    chance = random.Random(3)
    for days_ago in range(14):
        _work_a_day(logs.SessionLog(home, now=int((time.time() - days_ago * 86400 - 600) * 1000)), chance)


def _work_a_day(log, chance):
    with log.batch():
        for _ in range(chance.choice([14, 45, 70, 85, 110])):
            server = chance.choices(list(TOOLS), [6, 3, 1])[0]
            causes = ["auth", "network"] if server == "tracker" else ["params"]
            error = chance.choice(causes) if chance.random() < len(causes) ** 2 * 0.04 else None
            milliseconds = chance.randrange(5, 40 if server == "files" else 900)
            log.call(server, chance.choice(TOOLS[server]), error=error, ms=milliseconds)
            log.answer(chance.randrange(4000), chance.randrange(900), chance.randrange(60_000))
        for name in chance.choices(list(SUMMARIES)[::2], k=3):
            log.load(name)


def translate(request):
    def phrase_by_phrase(text):
        translated = text
        for english, chinese in PHRASES.items():
            translated = translated.replace(english, chinese)
        return skills.chinese(text) if translated == text else translated

    return json.dumps({key: phrase_by_phrase(text) for key, text in json.loads(request.text).items()})
