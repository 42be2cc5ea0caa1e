"""How samples become figures, also when cases are run apart or a contender fails."""

import json

from bench import chart
from bench.results import Results
from bench.turns import Entry, take_turns

OURS = "avroweld@2.8.0"


def sample(cpu_s, wall_s=1, records=1000):
    return {"records": records, "cpu_s": cpu_s, "wall_s": wall_s, "rss_mib": 50}


def results_of(case, **samples):
    results = Results(["2.8.0"])
    for contender, figures in samples.items():
        results.add(case, OURS if contender == "ours" else contender, figures)
    return results


def test_the_best_peer_is_picked_for_cpu_and_for_wall_time_apart():
    results = results_of("far", ours=sample(1, 2), streams=sample(5, 3), flink=sample(4, 8))
    figures = results.headline()
    assert (figures["far_vs_best_peer"], figures["far_wall_vs_best_peer"]) == (4, 1.5)
    assert "Flink" in chart.draw(results)
    assert "Kafka Streams" not in chart.draw(results)


def test_a_later_run_replaces_only_its_own_samples_and_failures(tmp_path):
    path = tmp_path / "bench.json"
    results_of("merge", ours=sample(9), streams=sample(8), flink={"error": "no heap"}).save(path)
    first = json.loads(path.read_text())
    assert first["failures"] == [{"case": "merge", "contender": "flink", "error": "no heap"}]
    assert "merge_vs_streams" in first
    assert first["targets"]["merge_vs_best_peer"] == {"at_least": 3, "met": None}

    later = Results(["2.8.0"])
    later.load(path)
    later.add("merge", OURS, sample(4, records=2000))
    later.add("merge", "flink", sample(5))
    later.save(path)
    second = json.loads(path.read_text())
    assert second["failures"] == []
    assert (second["merge_vs_streams"], second["merge_vs_best_peer"]) == (4, 2.5)
    assert second["targets"]["merge_vs_best_peer"]["met"] is False
    assert second["targets"]["merge_rss_mib"]["met"] is True


def test_a_contender_that_fails_drops_out_alone():
    def fail():
        raise SystemExit("status 1")

    entries = [Entry("merge", "broken", 3, fail), Entry("merge", "sound", 2, lambda: sample(1))]
    assert list(take_turns(entries)) == [
        ("merge", "broken", {"error": "SystemExit: status 1"}),
        *[("merge", "sound", sample(1))] * 2,
    ]
