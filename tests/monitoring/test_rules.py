import pytest
import yaml

from tests.rig.prometheus import RULES, promtool

CASES = sorted((RULES / "tests").glob("*.yml"))


def rules(kind):
    groups = [group for file in RULES.glob("*.yml") for group in yaml.safe_load(file.read_bytes())["groups"]]
    return {rule[kind] for group in groups for rule in group["rules"] if kind in rule}


def checks(kind):
    tests = [test for file in CASES for test in yaml.safe_load(file.read_bytes())["tests"]]
    return [check for test in tests for check in test.get(kind, [])]


def test_the_rules_are_valid():
    assert "SUCCESS" in promtool("check", "rules", "--lint-fatal", *RULES.glob("*.yml"))


@pytest.mark.parametrize("file", CASES, ids=lambda file: file.stem)
def test_the_rules_pass_their_cases(file):
    assert "SUCCESS" in promtool("test", "rules", file)


@pytest.mark.parametrize("firing", [True, False])
def test_every_alert_has_a_case(firing):
    shown = {check["alertname"] for check in checks("alert_rule_test") if ("exp_alerts" in check) == firing}
    assert shown == rules("alert")


def test_every_recording_rule_has_a_case():
    asked = " ".join(check["expr"] for check in checks("promql_expr_test"))
    assert {name for name in rules("record") if name not in asked} == set()
