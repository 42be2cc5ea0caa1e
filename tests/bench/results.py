"""Every sample that was taken, and the figures that follow from their medians."""

import json
import operator
import os
import statistics
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from bench.workloads import Figures

COMMIT_INTERVAL_MS = 100
THROUGHPUT_CASES = ("merge", "append", "enrich", "wide", "cdc", "far")
# An enrichment allocates for each key that it holds.
STATELESS_CASES = ("merge", "append", "wide", "cdc")
MIB = 1 << 20

AT_LEAST = {
    "merge_vs_streams": 3,
    "enrich_vs_streams": 3,
    "changes_vs_streams": 10,
    "transcode_vs_avro_c": 15,
}
AT_MOST = {
    "merge_cpu_vs_copy": 1.2,
    "append_cpu_vs_copy": 1.2,
    "enrich_cpu_vs_copy": 1.6,
    "merge_cpu_vs_released": 1.1,
    "append_cpu_vs_released": 1.1,
    "enrich_cpu_vs_released": 1.1,
    "cdc_cpu_vs_copy": 1.4,
    "merge_rss_mib": 64,
    "cdc_rss_mib": 64,
    "first_record_s": 1,
    "p99_over_commit_interval_ms": 50,
    "own_allocations_per_record": 0.02,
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

    def add(self, case: str, contender: str, figures: Figures) -> None:
        self.samples.setdefault(case, {}).setdefault(contender, []).append(figures)

    def median(self, case: str, contender: str, figure: str) -> float:
        return float(statistics.median(sample[figure] for sample in self.samples[case][contender]))

    def per_record(self, case: str, contender: str, figure: str) -> float:
        return self.median(case, contender, figure) / self.median(case, contender, "records")

    def ratio(self, figure: str, a: tuple[str, str], b: tuple[str, str]) -> float:
        """Turn by turn, because a shared machine's speed drifts from one to the next."""

        def each(case: str, contender: str) -> list[float]:
            return [sample[figure] / sample["records"] for sample in self.samples[case][contender]]

        return float(statistics.median(map(operator.truediv, each(*a), each(*b))))

    def _formulas(self, version: str) -> dict[str, Callable[[], float]]:
        ours, copy, released = (f"{name}@{version}" for name in ("avroweld", "copy", "released"))

        def median(case: str, figure: str, less: float = 0) -> Callable[[], float]:
            return lambda: self.median(case, ours, figure) - less

        def ratio(figure: str, a: tuple[str, str], b: tuple[str, str]) -> Callable[[], float]:
            return lambda: self.ratio(figure, a, b)

        def of_changes(contender: str, figure: str) -> float:
            return self.median("changes", contender, figure)

        formulas = {
            "changes_vs_streams": lambda: (
                of_changes("streams", "cpu_s") / of_changes(ours, "cpu_s")
            ),
            "changes_written_mib": lambda: of_changes(ours, "written_bytes") / MIB,
            "changes_streams_written_mib": lambda: of_changes("streams", "written_bytes") / MIB,
            "far_cpu_vs_near": ratio("cpu_s", ("far", ours), ("near", ours)),
            "wide_output_vs_narrow": ratio(
                "wall_s", ("narrow_output", ours), ("wide_output", ours)
            ),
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
                f"{case}_vs_streams": ratio("cpu_s", (case, "streams"), (case, ours)),
                f"{case}_wall_vs_streams": ratio("wall_s", (case, "streams"), (case, ours)),
                f"{case}_cpu_vs_copy": ratio("cpu_s", (case, ours), (case, copy)),
                f"{case}_cpu_vs_released": ratio("cpu_s", (case, ours), (case, released)),
                f"{case}_rss_mib": median(case, "rss_mib"),
            }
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

    def save(self, path: Path) -> None:
        document = {
            **self.figures(self.versions[0]),
            "librdkafka": self.versions[0],
            "by_librdkafka": {version: self.figures(version) for version in self.versions},
            "hardware": hardware(),
            "samples": self.samples,
        }
        path.write_text(json.dumps(document, indent=2) + "\n")

    def summary(self) -> str:
        lines = []
        for version in self.versions:
            lines.append(f"\nlibrdkafka {version}")
            for name, value in self.figures(version).items():
                lines.append(f"  {name:32}{value:10.3f}{verdict(name, value)}")
        return "\n".join(lines)


def verdict(name: str, value: float) -> str:
    if name in AT_LEAST:
        return f"  {'met' if value >= AT_LEAST[name] else 'MISSED'}: {AT_LEAST[name]} or more"
    if name in AT_MOST:
        return f"  {'met' if value <= AT_MOST[name] else 'MISSED'}: {AT_MOST[name]} or less"
    return ""
