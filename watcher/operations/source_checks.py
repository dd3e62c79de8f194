"""Whether a team's files are fit to apply. The same rules serve a sync and the team's own CI."""

from watcher.core.problems import Problem
from watcher.desired import merging


def check(texts: dict[str, str], skill_texts: dict[str, str]) -> list[Problem]:
    return merging.check_team(texts)
