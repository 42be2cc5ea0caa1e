"""What holds for any schemas. A failure names its seed, which alone decides the case."""

import contextlib
import io
import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import fastavro
import pytest

from property import model
from property.chance import BITS, Chance
from property.trees import branch_of, from_schema, outline, to_schema

POLICIES = ["string", "widen", "fail"]
SEEDS = range(int(os.environ["PROPERTY_CASES"]))


def codec(node):
    return fastavro.parse_schema(to_schema(node, stored=True))


def encode(values, node):
    schema = codec(node)
    for value in values:
        body = io.BytesIO()
        fastavro.schemaless_writer(body, schema, value)
        yield list(body.getvalue())


def describe(source, with_records):
    pairs = zip(source.records, source.versions, strict=True) if with_records else ()
    return {
        "topic": source.topic,
        "versions": [json.dumps(to_schema(version)) for version in source.versions],
        "drop": [".".join(path) for path in source.drops],
        "rename": {".".join(path): name for path, name in source.renames.items()},
        "records": [list(encode(values, version)) for values, version in pairs],
    }


@pytest.fixture(scope="module")
def reconcile():
    pipe = subprocess.PIPE
    with subprocess.Popen([os.environ["PROPERTY_DRIVER"]], stdin=pipe, stdout=pipe) as driver:

        def ask(inputs, policy, published=None, with_records=False):
            job = {
                "policy": POLICIES.index(policy),
                "published": published and json.dumps(published),
                "inputs": [describe(source, with_records) for source in inputs],
            }
            driver.stdin.write(json.dumps(job).encode() + b"\n")
            driver.stdin.flush()
            return json.loads(driver.stdout.readline())

        yield ask
    assert driver.returncode == 0, "the driver leaked or crashed"


@contextlib.contextmanager
def seeded(seed):
    try:
        yield Chance(seed)
    except Exception as failure:
        failure.add_note(f"seed {seed}")
        raise


def first_versions(inputs):
    return [replace(source, versions=source.versions[:1]) for source in inputs]


def would_misread_decimals(answer):
    """The one refusal that no policy avoids."""
    return "misread the old values" in answer.get("error", "")


def exactly(value):
    """As text, so that 1 differs from 1.0 and from True."""
    return json.dumps(value, sort_keys=True, default=repr)


def check_claims(value, node):
    """What a Connect sink acts on must be true of the value."""
    assert not node.fills_nulls
    if value is None or node.kind == "self":
        return
    node = branch_of(node, value) if node.kind == "union" else node
    assert not node.width or -(2 ** BITS[node.width]) <= value < 2 ** BITS[node.width]
    assert not node.allowed or value in node.allowed
    for field in node.fields:
        check_claims(value[field.name], field.type)
    for item in (value.values() if node.kind == "map" else value) if node.parts else ():
        check_claims(item, node.parts[0])


def check_tags(history, output):
    """No tag is lost, on a field or on a type, whatever the value becomes."""
    if output.whole:
        return
    assert {tag for node in history.values() for tag in node.tags} <= set(output.tags)
    if output.parts:
        check_tags(model.elements_of(history), output.parts[0])
    strands = model.strands(history)
    for field in output.fields:
        strand = strands.get(field.name, {})
        assert {tag for each in strand.values() for tag in each.tags} <= set(field.tags)
        check_tags(model.types_of(strand), field.type)


def check_records(inputs, answer):
    output = from_schema(answer["schema"])
    schema = codec(output)
    for source, by_version in zip(inputs, answer["records"], strict=True):
        history = model.history_of(source)
        check_tags(history, output)
        for version, results in enumerate(by_version):
            for value, result in zip(source.records[version], results, strict=True):
                assert isinstance(result, list), result
                body = io.BytesIO(bytes(result))
                decoded = model.comparable(fastavro.schemaless_reader(body, schema), output)
                assert body.read() == b""
                check_claims(decoded, output)
                assert exactly(decoded) == exactly(model.convert(value, version, history, output))


@pytest.mark.parametrize("policy", POLICIES)
def test_schema_and_records_are_as_the_model_predicts(reconcile, policy):
    refused = 0
    for seed in SEEDS:
        with seeded(seed) as chance:
            inputs = chance.inputs(gentle=False)
            answer = reconcile(inputs, policy, with_records=True)
            try:
                predicted = model.merge([model.history_of(source) for source in inputs], policy)
            except model.ConflictError:
                assert "on_conflict" in answer["error"]
                refused += 1
                continue
            assert outline(from_schema(answer["schema"])) == outline(predicted)
            check_records(inputs, answer)
    assert 0 < refused < len(SEEDS) or policy != "fail"


def test_records_are_as_predicted_after_the_schema_has_grown(reconcile):
    for seed in SEEDS:
        with seeded(seed) as chance:
            inputs = chance.inputs(gentle=True)
            published = reconcile(first_versions(inputs), "string")["schema"]
            check_records(inputs, reconcile(inputs, "string", published, with_records=True))


def test_reconciling_against_the_result_changes_nothing(reconcile):
    for seed in SEEDS:
        with seeded(seed) as chance:
            inputs, policy = chance.inputs(gentle=False), POLICIES[seed % 2]
            earlier = [None, first_versions(inputs), chance.inputs(gentle=False)][seed % 3]
            published = earlier and reconcile(earlier, policy)["schema"]
            answer = reconcile(inputs, policy, published)
            if would_misread_decimals(answer):
                continue
            result = answer["schema"]
            again = reconcile(inputs, policy, result)
            assert again["schema"] == result
            assert not again["changed"]
            assert again["explanation"]["changes"] == []


def test_permuting_inputs_changes_only_order_and_names(reconcile):
    for seed in SEEDS:
        with seeded(seed) as chance:
            inputs, policy = chance.inputs(gentle=False), POLICIES[seed % 2]
            one, other = (
                outline(from_schema(reconcile(order, policy)["schema"]), ordered=False)
                for order in (inputs, inputs[1:] + inputs[:1])
            )
            assert one == other


def ask_java(pairs):
    source = Path(__file__).with_name("Verdicts.java")
    command = ["java", "-XX:TieredStopAtLevel=1", "-cp", os.environ["AVRO_CLASSPATH"], source]
    lines = "".join(json.dumps(pair) + "\n" for pair in pairs)
    done = subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True)
    return [
        line for line in done.stdout.splitlines() if line.startswith(("COMP", "INCOMP", "INVALID"))
    ]


def test_java_parses_each_result_and_agrees_on_what_reads_its_predecessor(reconcile):
    pairs, wanted = [], []
    for seed in SEEDS:
        for gentle in (True, False):
            with seeded(seed) as chance:
                inputs, policy = chance.inputs(gentle), "string" if gentle else POLICIES[seed % 2]
                before = reconcile(first_versions(inputs), policy)["schema"]
                after = reconcile(inputs, policy, before)
                if not gentle and would_misread_decimals(after):
                    continue
                backward = all(change["backward"] for change in after["explanation"]["changes"])
                assert backward or not gentle
                pairs.append([after["schema"], before])
                wanted.append((seed, "COMPATIBLE" if backward else "INCOMPATIBLE"))
    verdicts = ask_java(pairs)
    assert [(seed, verdict) for (seed, _), verdict in zip(wanted, verdicts, strict=True)] == wanted
    assert set(verdicts) == {"COMPATIBLE", "INCOMPATIBLE"}
