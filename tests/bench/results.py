"""Every sample that was taken, and the figures that follow from their medians."""

import json
import operator
import os
import statistics
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from bench import disk
from bench.backlogs import REPLICAS
from bench.contenders import HEAP_MIB, PEERS
from bench.workloads import Figures

COMMIT_INTERVAL_MS = 100
THROUGHPUT_CASES = ("merge", "append", "enrich", "wide", "cdc", "far")
# An enrichment allocates for each key that it holds.
STATELESS_CASES = ("merge", "append", "wide", "cdc")
MIB = 1 << 20
WHOLE_CASE = "all"  # in place of a contender, when a failure has ended the case

AT_LEAST: dict[str, float] = {
    "merge_vs_best_peer": 3,
    "far_vs_best_peer": 3,
    "enrich_vs_best_peer": 4,
    "cdc_vs_best_peer": 4,
    "changes_vs_best_peer": 10,
    "far_wall_vs_best_peer": 1.5,
    "wide_output_vs_narrow": 0.5,
    "transcode_vs_avro_c": 15,
    **disk.AT_LEAST,
}
AT_MOST: dict[str, float] = {
    "far_cpu_vs_near": 1.3,
    "merge_cpu_vs_copy": 1.15,
    "append_cpu_vs_copy": 1.15,
    "enrich_cpu_vs_copy": 1.6,
    "merge_cpu_vs_released": 1.1,
    "append_cpu_vs_released": 1.1,
    "enrich_cpu_vs_released": 1.1,
    "cdc_cpu_vs_copy": 1.4,
    "merge_rss_mib": 64,
    "cdc_rss_mib": 64,
    "far_rss_mib": 160,
    "first_record_s": 1,
    "p99_over_commit_interval_ms": 50,
    "own_allocations_per_record": 0.02,
    **disk.AT_MOST,
}


def hardware() -> Figures:
    model = Path("/proc/cpuinfo").read_text().partition("model name")[2].partition("\n")[0]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return {"cpu": model.strip("\t: "), "cores": os.cpu_count(), "memory_gib": memory >> 30}


class Results:
    """`versions` are those of librdkafka; the first gives the figures at the top of the file."""

    def __init__(self, versions: Sequence[str]) -> None:
        self.versions = versions
        self.samples: dict[str, dict[str, list[Figures]]] = {}
        self.failures: list[Figures] = []
        self._fresh: set[tuple[str, str]] = set()

    def load(self, path: Path) -> None:
        document = json.loads(path.read_text())
        self.samples, self.failures = document["samples"], document.get("failures", [])

    def forget(self, case: str, contender: str) -> None:
        self.samples.get(case, {}).pop(contender, None)
        self.failures = [
            each for each in self.failures if (each["case"], each["contender"]) != (case, contender)
        ]

    def add(self, case: str, contender: str, figures: Figures) -> None:
        """The first replaces what was loaded for this contender in this case."""
        if (case, contender) not in self._fresh:
            self._fresh.add((case, contender))
            self.forget(case, contender)
        if "error" in figures:
            self.failures.append({"case": case, "contender": contender, **figures})
        else:
            self.samples.setdefault(case, {}).setdefault(contender, []).append(figures)

    def median(self, case: str, contender: str, figure: str) -> float:
        return float(statistics.median(sample[figure] for sample in self.samples[case][contender]))

    def per_record(self, case: str, contender: str, figure: str) -> float:
        return self.median(case, contender, figure) / self.median(case, contender, "records")

    def ratio(self, figure: str, a: tuple[str, str], b: tuple[str, str]) -> float:
        """Turn by turn if both had as many, because a shared machine's speed drifts."""

        def each(case: str, contender: str) -> list[float]:
            return [sample[figure] / sample["records"] for sample in self.samples[case][contender]]

        above, below = each(*a), each(*b)
        if len(above) != len(below):
            return statistics.median(above) / statistics.median(below)
        return float(statistics.median(map(operator.truediv, above, below)))

    def best_peer(self, case: str, figure: str = "cpu_s") -> str:
        """A KeyError unless all of the case's peers have run, as the missing one may be best."""
        first, *_ = peers = list(HEAP_MIB[case])
        return min(peers, key=lambda peer: self.ratio(figure, (case, peer), (case, first)))

    def _formulas(self, version: str) -> dict[str, Callable[[], float]]:
        ours, copy, released = (f"{name}@{version}" for name in ("avroweld", "copy", "released"))

        def median(case: str, figure: str, less: float = 0) -> Callable[[], float]:
            return lambda: self.median(case, ours, figure) - less

        def ratio(figure: str, a: tuple[str, str], b: tuple[str, str]) -> Callable[[], float]:
            return lambda: self.ratio(figure, a, b)

        def lead(case: str, figure: str) -> Callable[[], float]:
            return lambda: self.ratio(figure, (case, self.best_peer(case, figure)), (case, ours))

        def rate(case: str) -> Callable[[], float]:
            return lambda: 1 / self.per_record(case, ours, "cpu_s")

        def written_mib(contender: str) -> Callable[[], float]:
            return lambda: self.median("changes", contender, "written_bytes") / MIB

        formulas = {
            "far_cpu_vs_near": ratio("cpu_s", ("far", ours), ("near", ours)),
            "wide_output_vs_narrow": ratio(
                "wall_s", ("narrow_output", ours), ("wide_output", ours)
            ),
            "changes_vs_best_peer": lead("changes", "cpu_s"),
            "changes_vs_streams": ratio("cpu_s", ("changes", "streams"), ("changes", ours)),
            "changes_written_mib": written_mib(ours),
            "changes_streams_written_mib": written_mib("streams"),
            "changes_rss_mib": median("changes", "rss_mib"),
            "transcode_vs_avro_c": lambda: self.median("transcode", "avroweld", "ratio"),
            "first_record_s": median("first_record", "seconds"),
            "p99_over_commit_interval_ms": median("latency", "p99_ms", COMMIT_INTERVAL_MS),
            "idle_cpu_percent": median("latency", "idle_cpu_percent"),
            "waiting_tail_rss_mib": median("waiting_tail", "rss_mib"),
            "append_switch_ms": median("waiting_tail", "switch_ms"),
            "own_allocations_per_record": lambda: max(
                self.per_record(f"allocations_{case}", ours, "own") for case in STATELESS_CASES
            ),
        }
        for case in THROUGHPUT_CASES:
            formulas |= {
                f"{case}_records_per_cpu_s": rate(case),
                f"{case}_vs_best_peer": lead(case, "cpu_s"),
                f"{case}_wall_vs_best_peer": lead(case, "wall_s"),
                f"{case}_cpu_vs_copy": ratio("cpu_s", (case, ours), (case, copy)),
                f"{case}_cpu_vs_released": ratio("cpu_s", (case, ours), (case, released)),
                f"{case}_rss_mib": median(case, "rss_mib"),
            }
            for peer in PEERS:
                formulas[f"{case}_vs_{peer}"] = ratio("cpu_s", (case, peer), (case, ours))
                formulas[f"{case}_wall_vs_{peer}"] = ratio("wall_s", (case, peer), (case, ours))
        for count in REPLICAS:
            formulas[f"replicas_{count}_records_per_cpu_s"] = rate(f"replicas_{count}")
        for what in ("records", "partitions", "inputs"):
            scaled = ratio("cpu_s", (f"scale_{what}", ours), ("scale_base", ours))
            formulas[f"cpu_at_ten_times_{what}"] = scaled
        return formulas

    def figures(self, version: str) -> dict[str, float]:
        """Leaves out those whose cases were not run."""
        figures = {}
        for name, formula in self._formulas(version).items():
            with suppress(KeyError):
                figures[name] = round(formula(), 4)
        return figures

    def headline(self) -> dict[str, float]:
        return self.figures(self.versions[0]) | disk.figures(self)

    def best_peers(self) -> dict[str, str]:
        best = {}
        for case in HEAP_MIB:
            with suppress(KeyError):
                best[case] = self.best_peer(case)
        return best

    def other_versions(self) -> list[str]:
        versions = {name.partition("@")[2] for name in self.samples.get("merge", {})}
        return sorted(versions - {"", self.versions[0]})

    def save(self, path: Path) -> None:
        figures = self.headline()
        document = {
            **figures,
            "targets": targets(figures),
            "failures": self.failures,
            "best_peer": self.best_peers(),
            "librdkafka": self.versions[0],
            "other_librdkafka": {each: self.figures(each) for each in self.other_versions()},
            "hardware": hardware(),
            "samples": self.samples,
        }
        path.write_text(json.dumps(document, indent=2) + "\n")

    def summary(self) -> str:
        figures = self.headline()
        verdicts = targets(figures)
        lines = [f"\nlibrdkafka {self.versions[0]}"]
        for name, value in figures.items():
            lines.append(f"  {name:32}{value:12.3f}{in_words(verdicts.get(name))}")
        if absent := [name for name in verdicts if name not in figures]:
            lines.append(f"Not measured: {', '.join(absent)}")
        for version in self.other_versions():
            lines.append(f"librdkafka {version}")
            lines += [f"  {name:32}{value:12.3f}" for name, value in self.figures(version).items()]
        lines += ["FAILED: {case}, {contender}: {error}".format(**each) for each in self.failures]
        return "\n".join(lines)


def targets(figures: dict[str, float]) -> dict[str, Figures]:
    """`met` is None where the figure was not measured."""
    bounds = (("at_least", AT_LEAST, operator.ge), ("at_most", AT_MOST, operator.le))
    return {
        name: {kind: bound, "met": holds(figures[name], bound) if name in figures else None}
        for kind, each, holds in bounds
        for name, bound in each.items()
    }


def in_words(target: Figures | None) -> str:
    if target is None:
        return ""
    bound = "{at_least} or more" if "at_least" in target else "{at_most} or less"
    return f"  {'met' if target['met'] else 'MISSED'}: {bound.format(**target)}"
