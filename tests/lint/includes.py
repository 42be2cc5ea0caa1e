"""Checks that each folder includes only those before it, and that lib/ does no I/O."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ORDER = [
    *(f"lib/{name}" for name in ("base", "avro", "reconcile", "transcode", "expr")),
    *(f"lib/{name}" for name in ("debezium", "schedule", "join")),
    *(f"service/{name}" for name in ("base", "job", "metrics", "registry", "catalog")),
    *(f"service/{name}" for name in ("http", "kafka", "state", "consumer", "operators")),
    *(f"service/{name}" for name in ("runtime", "cli")),
]
NARROWER = {
    "lib/schedule": ["lib/base", "lib/schedule"],
    "lib/join": ["lib/base", "lib/join"],
}
IO_HEADER = re.compile(
    r"(librdkafka|curl|netinet)/|(microhttpd|pthread|threads|unistd|fcntl|signal|sys/socket)\.h"
)
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')


def faults(path: Path, text: str) -> Iterator[str]:
    folder = "/".join(path.parts[:2])
    if folder not in ORDER:
        yield f"{path}: {folder} has no place in the order of folders in {__file__}"
        return
    allowed = NARROWER.get(folder, ORDER[: ORDER.index(folder) + 1])
    for number, line in enumerate(text.splitlines(), 1):
        if not (include := INCLUDE.match(line)):
            continue
        quote, header = include.groups()
        if quote == '"' or header.startswith(("lib/", "service/")):
            if str(Path(header).parent) not in allowed:
                yield f"{path}:{number}: {folder} may not include {header}"
        elif folder.startswith("lib/") and IO_HEADER.match(header):
            yield f"{path}:{number}: lib/ does no I/O, so it may not include {header}"


if __name__ == "__main__":
    found = [fault for path in map(Path, sys.argv[1:]) for fault in faults(path, path.read_text())]
    sys.exit("\n".join(found) or None)
