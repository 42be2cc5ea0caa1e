"""Draws the throughput cases as bars, in SVG."""

from collections.abc import Iterator

from bench.results import THROUGHPUT_CASES, Results

WIDTH = 760
LABEL_WIDTH = 200
LONGEST_BAR = 470
ROW = 20
TOP = 56
COLOURS = {"avroweld": "#0b6bcb", "copy": "#9aa4af", "streams": "#d9822b", "flink": "#d9822b"}
NAMES = {"avroweld": "avroweld", "copy": "bare copy", "streams": "Kafka Streams", "flink": "Flink"}


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{words}</text>'


def bar(y: int, contender: str, rate: float, fastest: float) -> Iterator[str]:
    program = contender.partition("@")[0]
    length = rate / fastest * LONGEST_BAR
    yield text(LABEL_WIDTH - 8, y + 12, NAMES[program], 'text-anchor="end"')
    yield (
        f'<rect x="{LABEL_WIDTH}" y="{y}" width="{length:.0f}" height="{ROW - 5}" '
        f'fill="{COLOURS[program]}"/>'
    )
    yield text(LABEL_WIDTH + length + 6, y + 12, f"{rate / 1000:,.0f}")


def draw(results: Results) -> str:
    version, best = results.versions[0], results.best_peers()
    rates = {
        case: {
            name: 1 / results.per_record(case, name, "cpu_s")
            for name in (f"avroweld@{version}", f"copy@{version}", best.get(case, ""))
            if name in results.samples[case]
        }
        for case in THROUGHPUT_CASES
        if case in results.samples
    }
    fastest = max((rate for case in rates.values() for rate in case.values()), default=1)
    parts = [
        text(12, 22, "Thousands of records per CPU-second", 'font-size="15" font-weight="bold"'),
        text(12, 40, f"Medians; longer is better. librdkafka {version}; the better of two peers."),
    ]
    y = TOP
    for case, contenders in rates.items():
        parts.append(text(12, y + 12, case, 'font-weight="bold"'))
        for contender, rate in contenders.items():
            parts.extend(bar(y, contender, rate, fastest))
            y += ROW
        y += ROW // 2
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" '
            'font-family="sans-serif" font-size="12" fill="#1f2328">',
            '<rect width="100%" height="100%" fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )
