"""The files under deploy/, and the tools that read them."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from harness.service import ROOT

DEPLOY = ROOT / "deploy"
SAMPLES = DEPLOY / "compose/samples"


def run(*command: object, **options: Any) -> str:
    """The standard output of a command that must succeed."""
    result = attempt(*command, **options)
    assert result.returncode == 0, f"{command}:\n{result.stdout[-3000:]}\n{result.stderr[-3000:]}"
    return result.stdout


def attempt(*command: object, **options: Any) -> subprocess.CompletedProcess[str]:
    return subprocess.run([*map(str, command)], capture_output=True, text=True, **options)


@contextmanager
def serving(folder: Path, *command: str) -> Iterator[None]:
    with (folder / f"{command[0]}.log").open("wb") as log:
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    try:
        yield
    finally:
        server.kill()
        server.wait()


def load(path: str) -> Any:
    return yaml.safe_load((DEPLOY / path).read_text())


def alerts() -> Any:
    return load("prometheus/alerts.yml")["groups"][0]["rules"]


def kustomize(path: str | Path) -> list[Any]:
    return list(yaml.safe_load_all(run("kubectl", "kustomize", DEPLOY / path)))


def only(resources: list[Any], kind: str) -> Any:
    (resource,) = (resource for resource in resources if resource["kind"] == kind)
    return resource


def assert_demo_output(text: str) -> None:
    assert re.search(r"^== Output topic \S+\n(\{.+\}\n){2,}", text, re.M), text
