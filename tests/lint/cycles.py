"""Checks that no files depend on each other in a circle, by their includes or by their calls."""

import re
import sys
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]+)\.h"', re.MULTILINE)
NOT_CODE = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.DOTALL)
# As clang-format lays a function out: its head starts a line, and so does its opening brace.
DEFINITION = re.compile(r"^(?=\w)([\w \n*]*?)\b(\w+)\([^;{}]*\)\n\{", re.MULTILINE)
# Members and tags are no calls, though they may share a function's name.
NAME = re.compile(r"(?<![.\w])(?<!->)(?<!\bstruct )(?<!\bunion )(?<!\benum )\w+")

# The one step of each circle that is let be. Take steps out; add none.
TOLERATED = {
    # Types nest, so compiling and running them recurse across two files.
    ("lib/transcode/compile_fields", "lib/transcode/compile"),
    ("lib/transcode/step", "lib/transcode/run"),
    # A part's header takes its types from the header of the whole.
    ("lib/avro/label", "lib/avro/type"),
    ("lib/reconcile/shape", "lib/reconcile/reconcile"),
    ("lib/transcode/op", "lib/transcode/program"),
    ("lib/transcode/quick", "lib/transcode/run"),
    ("service/registry/transport", "service/registry/registry"),
    ("service/metrics/counters", "service/metrics/metrics"),
    ("service/metrics/snapshot", "service/metrics/metrics"),
}

# For each NAME of NAME.c and NAME.h, the others that it uses, each with one reason.
Graph = dict[str, dict[str, str]]


def module(path: Path) -> str:
    return str(path.with_suffix(""))


def includes(sources: Mapping[Path, str]) -> Graph:
    graph: Graph = {}
    for path, text in sources.items():
        for used in INCLUDE.findall(text):
            if used != module(path):
                graph.setdefault(module(path), {})[used] = f"{path} includes {used}.h"
    return graph


def calls(sources: Mapping[Path, str]) -> Graph:
    """A header that several files share hides the calls between them from `includes`."""
    code = {path: NOT_CODE.sub("", text) for path, text in sources.items() if path.suffix == ".c"}
    defined = {
        path: {name: "static" not in head.split() for head, name in DEFINITION.findall(text)}
        for path, text in code.items()
    }
    homes = {name: path for path in code for name, is_public in defined[path].items() if is_public}
    return {
        module(path): {
            module(homes[name]): f"{path} calls {name} in {homes[name]}"
            for name in sorted(set(NAME.findall(text)) - defined[path].keys())
            if name in homes
        }
        for path, text in code.items()
    }


def circles(graph: Graph) -> Iterator[str]:
    """Takes each circle out of the graph as it reports it."""
    for user, used in TOLERATED:
        graph.get(user, {}).pop(used, None)
    while True:
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            ring = reversed(error.args[1])
            yield "a circle: " + "; ".join(graph[user].pop(used) for user, used in pairwise(ring))


def faults(sources: Mapping[Path, str]) -> list[str]:
    return [*circles(includes(sources)), *circles(calls(sources))]


if __name__ == "__main__":
    files = {path: path.read_text() for path in map(Path, sys.argv[1:])}
    sys.exit("\n".join(faults(files)) or None)
