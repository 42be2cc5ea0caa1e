"""A real Prometheus, on the shipped configuration, scrapes a job of each mode."""

import json
import re
from contextlib import suppress
from pathlib import Path
from string import Template
from urllib.parse import urlencode

import pytest

from deploy.shipped import DEPLOY, alerts, kustomize, load, only, run, serving
from harness import Rig, record, wait_for
from harness.web import exchange
from stack.server import LOOPBACK, free_port

ORDER = record("Order", id="long")
# The settings of each job; the last two are kinds of enrichment.
MODES = {
    "merge": {},
    "append": {"mode": "append"},
    "enrich": {"mode": "enrich"},
    "changes": {"mode": "enrich", "enrich": {"emit": "changes"}},
    "disk": {"mode": "enrich", "state": {"dir": "${FOLDER}"}},
}
ENRICHMENTS = ["enrich", "changes", "disk"]
NAMESPACE = "avroweld"


def test_the_configuration_is_valid():
    assert "SUCCESS" in run("promtool", "check", "config", DEPLOY / "prometheus/prometheus.yml")


def test_each_alert_fires_when_it_should_and_only_then():
    assert "SUCCESS" in run(
        "promtool", "test", "rules", Path(__file__).with_name("alerts_test.yml")
    )


class Monitored:
    """All jobs read the same two topics; each is scraped under its mode's name."""

    def __init__(self, rig):
        self.first, self.second = rig.topic("first", ORDER), rig.topic("second", ORDER)
        self.address = f"{LOOPBACK}:{free_port()}"
        self.first.send({"id": 0}, key=b"known")
        self.second.send({"id": 0}, key=b"known")
        dead = {"topic": rig.topic("dead")}
        self.services = {}
        for mode, settings in MODES.items():
            second = {"topic": self.second} | ({"match": "key"} if mode in ENRICHMENTS else {})
            job = rig.job([self.first, second], rig.topic(mode), mode, dead_letter=dead, **settings)
            self.services[mode] = rig.start(job, env={"FOLDER": str(rig.folder / "state")})
        for service in self.services.values():
            service.await_metric("avroweld_records_written_total", 1)

    def configuration(self):
        config = load("prometheus/prometheus.yml")
        (shipped,) = config["scrape_configs"]
        labels = shipped["static_configs"][0]["labels"] | {"namespace": NAMESPACE}
        return config | {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]],
            "scrape_configs": [
                {
                    "job_name": mode,
                    "static_configs": [
                        {"targets": [service.url.removeprefix("http://")], "labels": labels}
                    ],
                }
                for mode, service in self.services.items()
            ],
        }

    def query(self, expression):
        """The series that have a number."""
        with suppress(ConnectionError):
            url = f"http://{self.address}/api/v1/query?{urlencode({'query': expression})}"
            answer = exchange("GET", url)
            if answer.status != 503:
                assert answer.status == 200, f"{expression}: {answer.text}"
                return [s for s in answer.json()["data"]["result"] if s["value"][1] != "NaN"]
        return []

    def await_data(self, expression):
        return wait_for(lambda: self.query(expression), f"data for {expression}")


@pytest.fixture(scope="module")
def monitored(kafka, registry, tmp_path_factory):
    """Once scraped, the jobs get a hit, a miss and a bad record, all late for the append."""
    folder = tmp_path_factory.mktemp("prometheus")
    with Rig(kafka, registry, folder) as rig:
        jobs = Monitored(rig)
        (folder / "prometheus.yml").write_text(json.dumps(jobs.configuration()))
        listen = f"--web.listen-address={jobs.address}"
        paths = ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
        with serving(folder, "prometheus", listen, *paths):
            jobs.await_data(f"count(avroweld_build_info) == {len(MODES)}")
            jobs.first.send({"id": 1}, b"not Avro", key=b"known")
            jobs.first.send({"id": 2}, key=b"unknown")
            jobs.second.send({"id": 3}, b"not Avro", key=b"known")
            yield jobs


@pytest.mark.parametrize("mode", MODES)
def test_the_exposition_is_clean(monitored, mode):
    text = monitored.services[mode].get("/metrics").text
    run("promtool", "check", "metrics", input=text)
    series = [line.rpartition(" ")[0] for line in text.splitlines() if not line.startswith("#")]
    assert len(set(series)) == len(series) > 40


@pytest.mark.parametrize("alert", alerts(), ids=lambda alert: alert["alert"])
def test_each_alert_has_data_to_compare(monitored, alert):
    unfiltered = re.sub(r"(==|[<>]) (?=\d)", r"\1 bool ", alert["expr"])
    assert {series["metric"]["job"] for series in monitored.await_data(unfiltered)} <= set(MODES)


def test_what_went_wrong_raises_alerts_and_idle_jobs_raise_none(monitored):
    expected = {
        *(("AvroweldBadRecords", mode) for mode in MODES),
        ("AvroweldLateHeadRecords", "append"),
        *(("AvroweldEnrichMisses", mode) for mode in ENRICHMENTS),
    }

    def raised():
        return {(s["metric"]["alertname"], s["metric"]["job"]) for s in monitored.query("ALERTS")}

    wait_for(lambda: raised() >= expected, f"the alerts {expected}")
    # A busy machine may really commit slowly.
    assert {alert for alert in raised() if alert[0] != "AvroweldSlowCommits"} == expected
    monitored.await_data("max(avroweld_lag_offsets) == 0")


def dashboard_queries():
    """A row named after a mode is for that mode; the others are for all."""
    modes = MODES
    for panel in json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]:
        if panel["type"] == "row":
            modes = [mode for mode in MODES if mode == panel["title"].lower()] or MODES
        for target in panel.get("targets", []):
            yield pytest.param(target["expr"], modes, id=f"{panel['title']} {target['refId']}")


@pytest.mark.parametrize(("query", "modes"), list(dashboard_queries()))
def test_each_query_of_the_dashboard_has_data(monitored, query, modes):
    for mode in modes:
        values = {"namespace": ".*", "job": mode, "__rate_interval": "10m", "__range": "1h"}
        assert monitored.await_data(Template(query).substitute(values))


def test_the_autoscalers_query_has_one_value(monitored):
    scaler = only(kustomize("kubernetes/overlays/autoscaled"), "ScaledObject")
    query = scaler["spec"]["triggers"][0]["metadata"]["query"]
    assert len(monitored.await_data(query.replace("orders-all", "merge"))) == 1
