"""Whatever a user or a dashboard could name in the release, it can name in this build."""

import json
import re

import pytest
from prometheus_client.parser import text_string_to_metric_families

from harness import record
from harness.service import BINARY, ROOT
from upgrade import RELEASED, TREE

EXAMPLES = ["merge", "append", "enrich", "enrich-table"]


def assert_kept(old, new):
    assert old, "nothing to compare"
    assert sorted(set(old) - set(new)) == []


def leaves(value, path=""):
    """Each value in a JSON document, with its path."""
    if not isinstance(value, dict | list):
        yield path, value
        return
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield from leaves(child, f"{path}/{key}")


def members(document):
    return {re.sub(r"/\d+", "[]", path) for path, value in leaves(document) if value is not None}


def test_commands_and_flags(rig):
    def usages(binary):
        overview = rig.command("--help", binary=binary).stdout
        for command, operand in re.findall(r"^  ([a-z]+) (\S+)  ", overview, re.MULTILINE):
            yield command, operand
            text = rig.command(command, "--help", binary=binary).stdout
            yield from ((command, flag) for flag in re.findall(r"^  (--\S+(?: \S+)?)", text, re.M))

    old = list(usages(RELEASED))
    assert ("run", "--until-end") in old
    assert_kept(old, usages(BINARY))


def settings_in(tree):
    """Each setting, word and default of the JSON Schema, which is made from the program's table."""
    root = json.loads((tree / "schemas/job.schema.json").read_text())

    def walk(schema, path):
        if "$ref" in schema:
            target = root
            for key in schema["$ref"].split("/")[1:]:
                target = target[key]
            yield from walk(target, path)
        yield path
        yield from (f"{path} takes {word}" for word in schema.get("enum", []))
        if "default" in schema:
            yield f"{path} defaults to {schema['default']}"
        for key, child in schema.get("properties", {}).items():
            yield from walk(child, f"{path}.{key}")
        for child in [
            *schema.get("anyOf", []),
            *map(schema.get, ("items", "additionalProperties")),
        ]:
            if child:
                yield from walk(child, path)

    return set(walk(root, ""))


def test_settings_their_words_and_their_defaults():
    old = settings_in(TREE)
    assert {".inputs.on_miss takes keep", ".commit_interval defaults to 100ms"} <= old
    assert_kept(old, settings_in(ROOT))


@pytest.mark.parametrize("example", EXAMPLES)
@pytest.mark.parametrize("flags", [[], ["--schema"]], ids=["records", "schema"])
def test_the_release_s_examples_give_the_same_result(rig, example, flags):
    job = TREE / "schemas" / example / "job.yaml"
    old = rig.command("try", job, *flags, binary=RELEASED).stdout
    assert old
    assert rig.command("try", job, *flags).stdout == old


@pytest.mark.parametrize(
    ("status", "arguments"),
    [
        (1, ["--set", "inputs.2.cast.id=int"]),
        (2, ["--set", "mode=union"]),
        (2, ["--until-end"]),
        (3, ["--set", "schema.on_conflict=fail"]),
    ],
)
def test_exit_statuses(rig, status, arguments):
    job = TREE / "schemas/merge/job.yaml"
    for binary in (RELEASED, BINARY):
        rig.command(
            "try", job, "--set-json", "dead_letter=null", *arguments, status=status, binary=binary
        )


def test_documented_metrics():
    """tests/deploy holds each page to its program. It also has those that need an event to show."""

    def rows(tree):
        page = (tree / "docs/metrics.md").read_text()
        for name, kind, labels in re.findall(
            r"^\| `(avroweld_\w+)` \| (\w+) \|(.*?)\|", page, re.M
        ):
            yield from (f"{name} {word}" for word in [kind, *re.findall(r"\w+", labels)])

    assert_kept(list(rows(TREE)), rows(ROOT))


def observe(rig, job, binary):
    """What a job shows once it has written both of its records."""
    plan = json.loads(rig.command("plan", job, "--json", binary=binary).stdout)
    service = rig.start(job, binary=binary)
    service.await_metric("avroweld_records_written_total", 2)
    service.await_ready()
    service.wait_for(lambda: service.status()["lag"] == 0, "the ends")
    answers = {path: service.get(path) for path in ("/healthz", "/readyz", "/metrics", "/status")}
    service.stop()
    assert {answer.status for answer in answers.values()} == {200}
    return {
        "plan": members(plan),
        "status": members(answers["/status"].json()),
        "settings": {
            leaf for leaf in leaves(plan["settings"]) if not re.match("/name|/output", leaf[0])
        },
        "metrics": {
            f"{sample.name} {family.type} {label}"
            for family in text_string_to_metric_families(answers["/metrics"].text)
            for sample in family.samples
            for label in ["", *sample.labels]
        },
    }


@pytest.mark.parametrize("mode", ["merge", "append", "enrich"])
def test_routes_metrics_status_and_plan(rig, mode):
    first, second = (rig.topic(name, record("R", n="int")) for name in ("first", "second"))
    second.send({"n": 1}, timestamp=1000)
    first.send(*[{"n": 2}] * (2 if mode == "enrich" else 1), timestamp=2000)
    old, new = (
        observe(rig, rig.job([first, second], rig.topic(name), name, mode=mode), binary)
        for name, binary in [("old", RELEASED), ("new", BINARY)]
    )
    for part in old:
        assert_kept(old[part], new[part])
