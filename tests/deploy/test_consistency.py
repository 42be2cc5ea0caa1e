"""What is said in two places agrees."""

import json
import re

from deploy.shipped import DEPLOY, alerts, load, run
from harness.service import BINARY, ROOT


def table_of_counters():
    source = (ROOT / "service/metrics/counters.c").read_text()
    rows = re.findall(r'\{"(\w+)",\s+"(counter|gauge|histogram)"', source)
    assert len(rows) > 30
    return {f"avroweld_{name}": kind for name, kind in rows}


def test_the_manual_lists_each_metric_with_its_type():
    page = (ROOT / "docs/metrics.md").read_text()
    assert dict(re.findall(r"^\| `(avroweld_\w+)` \| (\w+) \|", page, re.M)) == table_of_counters()


def test_only_metrics_that_exist_are_named():
    files = [*DEPLOY.rglob("*.y*ml"), *DEPLOY.rglob("*.json"), *ROOT.glob("docs/*.md")]
    whole_name = re.compile(r"avroweld_[a-z_]+\b(?!\*)")
    named = {name for file in files for name in whole_name.findall(file.read_text())}
    families = {re.sub("_(bucket|count|sum)$", "", name) for name in named}
    assert families == table_of_counters().keys()


def test_each_alert_has_a_runbook_entry_and_a_test():
    names = {alert["alert"] for alert in alerts()}
    assert all(alert["annotations"]["runbook"] for alert in alerts())
    for file in ("docs/operations.md", "tests/deploy/alerts_test.yml"):
        assert set(re.findall(r"Avroweld[A-Z]\w+", (ROOT / file).read_text())) == names, file


def test_the_prometheus_rule_is_a_copy_of_the_alerts():
    copy = "kubernetes/components/prometheus-rule/rule.yaml"
    assert load(copy)["spec"] == load("prometheus/alerts.yml"), f"run `make deploy/{copy}`"


def test_the_autoscaler_does_not_take_missing_data_for_no_lag():
    (trigger,) = load("kubernetes/components/autoscaling/scaled-object.yaml")["spec"]["triggers"]
    assert trigger["metadata"]["ignoreNullValues"] == "false"


def test_the_stateful_set_names_this_version():
    pod = load("kubernetes/base/statefulset.yaml")["spec"]["template"]["spec"]
    assert pod["containers"][0]["image"].split(":")[1] in run(BINARY, "--version").split()


def test_the_dashboards_panels_do_not_overlap():
    panels = json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]
    cells = [
        (x, y)
        for at in (panel["gridPos"] for panel in panels)
        for x in range(at["x"], at["x"] + at["w"])
        for y in range(at["y"], at["y"] + at["h"])
    ]
    assert len(set(cells)) == len(cells)
    assert len({panel["id"] for panel in panels}) == len(panels)
