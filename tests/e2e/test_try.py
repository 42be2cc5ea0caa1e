"""`try`, `tail` and `demo`, and the examples in schemas/."""

import json

import pytest

from harness import record
from harness.service import ROOT

JOB = """
name: trial
mode: merge
kafka: {bootstrap.servers: "${UNSET_BROKER}"}
registry: {url: "${UNSET_REGISTRY}", password: "${file:/nowhere}"}
inputs: [{topic: a}]
output: {topic: out}
"""
ORDER = record("Order", id="long", city=(["null", "string"], None))

EXAMPLES = {
    "merge": ("id", ["1001", "1002", "77", "78", "M-5X1"]),
    "append": ("amount", ["100.00", "45.10", "-20.00", "7.25", "310.00"]),
    "enrich": ("humidity", [45.2, 45.2, 47.8]),
    "enrich-table": ("tier", ["basic", "gold", None]),
    "sides": ("country", ["Germany", "France", None, None]),
    "cdc": ("shard", ["eu", "eu", "eu", "us", "us", None]),
    "changes": ("status", ["new", "new", "new", "paid", None]),
}


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.fixture
def attempt(rig):
    """Runs `try` on one input, whose file holds `content`."""
    (rig.folder / "trial.yaml").write_text(JOB)
    (rig.folder / "a.avsc").write_text(json.dumps(ORDER))

    def run(content, *arguments, status=0):
        data = content.encode() if isinstance(content, str) else content
        (rig.folder / "a.jsonl").write_bytes(data)
        return rig.command("try", rig.folder / "trial.yaml", *arguments, status=status)

    return run


@pytest.mark.parametrize("example", EXAMPLES)
def test_the_examples(rig, example):
    field, expected = EXAMPLES[example]
    printed = rig.command("try", ROOT / "schemas" / example / "job.yaml").stdout
    assert [line.get(field) for line in lines(printed)] == expected


def test_the_demos_need_no_files_and_agree_with_try(rig):
    elsewhere = ["env", "--chdir", str(rig.folder)]
    demos = {
        "merge": rig.spawn("demo", wrapper=elsewhere),
        "append": rig.spawn("demo", "append", wrapper=elsewhere),
        "enrich": rig.spawn("demo", "enrich", wrapper=elsewhere),
        "sides": rig.spawn("demo", "sides", wrapper=elsewhere),
        "cdc": rig.spawn("demo", "cdc", wrapper=elsewhere),
        "changes": rig.spawn("demo", "changes", wrapper=elsewhere),
    }
    for mode, demo in demos.items():
        demo.wait()
        job = ROOT / "schemas" / mode / "job.yaml"
        shown, _, output = demo.stdout.partition("== Output topic")
        assert job.read_text() in shown
        assert "FIELD" in shown
        records = [line for line in output.splitlines() if line.startswith("{")]
        tried = rig.command("try", job).stdout.splitlines()
        if mode == "changes":  # where states in between may be skipped
            assert {tried[1], tried[3]} <= set(records) <= set(tried)
        else:
            assert sorted(records) == sorted(tried)
        assert "listening on http://127.0.0.1:" in demo.stderr
        assert "kafka: " not in demo.stderr


@pytest.mark.parametrize(
    "content",
    [
        '\ufeff{"id": 1, "city": "Zoë"}\r\n{"id": 2}\r\n',
        '\n\t{"city": "Zo\\u00eb", "id": 1}  \n\n{"id": 2, "city": null}',
        '{\n  "id": 1,\n  "city": "Zoë"\n}\n{\n  "id": 2.0\n}\n',
    ],
)
def test_files_as_people_save_them(attempt, content):
    assert attempt(content).stdout == '{"id":1,"city":"Zoë"}\n{"id":2,"city":null}\n'


@pytest.mark.parametrize(
    ("wrong", "says"),
    [
        ('{"id": 1.5}', "`id`"),
        ('{"id": "7"}', "takes no quotes"),
        ('{"id": 1, "ctiy": "Oslo"}', "`ctiy`"),
        ('{"city": "Oslo"}', "`id`"),
        ('{"id": 1, "city": {"string": "Oslo"}}', 'not inside {"string": ...}'),
        ('{"id": 1, "id": 2}', "duplicate"),
        ('{"id": 1\n{"id": 2}', "is it closed"),
        ('{"id": NaN}', "NaN or Infinity in quotes"),
        ('[{"id": 1}]', "one record a line"),
        ('{"id": 1, "$kye": "k"}', "$key"),
        ('{"id": 1, "$key": {"id": 1}}', "TOPIC-key.avsc"),
        ('{"id": 1, "$time": "noon"}', "$time"),
        ('{"id": 1, "$headers": "x"}', "$headers"),
        ('{"id": 1, "$schema": "b.avsc"}', "a.avsc"),
        ('{"id": 1, "$value": null}', "beside"),
    ],
)
def test_a_wrong_line_is_named_before_any_output(attempt, wrong, says):
    failed = attempt(f'{{"id": 0}}\n\n{wrong}\n', status=1)
    assert "a.jsonl:3: " in failed.error
    assert says in failed.error
    assert failed.stdout == ""


def test_wrong_files_and_flags(rig, attempt):
    assert "a.jsonl holds no records" in attempt("\n").stderr
    assert "UTF-8" in attempt('{"id": 1}'.encode("utf-16"), status=2).error
    assert "reads no `b`" in attempt("", "--records", "b=x", status=2).error
    assert "nowhere" in attempt("", "--records", "a=nowhere", status=2).error
    assert "b.avsc" in attempt("", "--set", "inputs.0.topic=b", status=3).error
    assert "dead_letter.topic" in attempt("", "--dead-letters", status=2).error
    (rig.folder / "a.avsc").write_text('{"type": "recrod"}')
    assert "a.avsc" in attempt("", status=3).error


def test_versions_are_in_numeric_order_and_a_line_picks_its_own(rig, attempt):
    (rig.folder / "a.v10.avsc").write_text(json.dumps(record("Order", id="int", later="int")))
    (rig.folder / "a.v9.avsc").write_text(json.dumps(record("Order", id="int", old="int")))
    printed = attempt('{"$schema": "a.v9.avsc", "id": 1, "old": 2}\n{"id": 3}').stdout
    assert printed.splitlines() == [
        '{"id":1,"old":2,"later":null,"city":null}',
        '{"id":3,"old":null,"later":null,"city":null}',
    ]
    schema = json.loads(attempt("", "--schema").stdout)
    assert [field["name"] for field in schema["fields"]] == ["id", "old", "later", "city"]


def test_a_bad_record_stops_at_its_line_or_becomes_a_dead_letter(attempt):
    content = '{"id": 1}\n\n{"id": 5000000000}\n{"$value": {"$base64": "/w=="}}\n{"id": 2}\n'
    cast = ("--set", "inputs.0.cast.id=int")
    stopped = attempt(content, *cast, status=1)
    assert [line["id"] for line in lines(stopped.stdout)] == [1]
    assert "a.jsonl:3: " in stopped.error

    keep = (*cast, "--set", "dead_letter.topic=dead")
    assert [line["id"] for line in lines(attempt(content, *keep).stdout)] == [1, 2]
    letters = lines(attempt(content, *keep, "--dead-letters").stdout)
    assert [dict(line["$headers"])["avroweld.reason"] for line in letters] == [
        "conversion",
        "framing",
    ]
    assert (letters[0]["id"], letters[1]["$value"]) == (5000000000, {"$base64": "/w=="})


def test_a_long_file_keeps_its_order(attempt):
    count = 70_000
    printed = attempt("".join(f'{{"id": {n}}}\n' for n in range(count))).stdout
    assert [line["id"] for line in lines(printed)] == list(range(count))


@pytest.mark.parametrize("keys", ["bytes", "avro"])
def test_try_reads_what_tail_prints(rig, keys):
    schema = record(
        "Order",
        price={"type": "bytes", "logicalType": "decimal", "precision": 6, "scale": 2},
        at={"type": "long", "logicalType": "timestamp-micros"},
        blob="bytes",
        ratio="double",
        tags={"type": "map", "values": ["null", "int", "string"]},
    )
    source, out = rig.topic("source", schema), rig.topic("out")
    sent_keys, shown_keys = [b"k", b"\xff"], ["k", {"$base64": "/w=="}]
    if keys == "avro":
        key_id = rig.registry.register(f"{source.name}-key", "string")
        (rig.folder / f"{source.name}-key.avsc").write_text('"string"')
        shown_keys = ["k", "é\n"]
        sent_keys = [rig.registry.encode(key_id, key) for key in shown_keys]
    value = {"price": b"\x30\x48", "at": 1, "blob": b"\0", "ratio": float("inf"), "tags": {"a": 1}}
    headers = [("h", b"1"), ("h", None), ("raw", b"\0")]
    source.send(value, key=sent_keys[0], timestamp=1586380104915, headers=headers)
    source.send(None, key=sent_keys[1])
    job = rig.job([source], out, keys=keys)
    rig.run(job)

    fields = {
        "price": "123.60",
        "at": "1970-01-01T00:00:00.000001Z",
        "blob": "AA==",
        "ratio": "Infinity",
        "tags": {"a": 1},
    }
    plain = rig.command("tail", job).stdout
    assert lines(plain) == [fields, {"$key": shown_keys[1], "$value": None}]
    whole = rig.command("tail", job, "--envelope").stdout
    assert lines(whole)[0] == fields | {
        "$key": "k",
        "$time": "2020-04-08T21:08:24.915Z",
        "$partition": 0,
        "$offset": 0,
        "$headers": [["h", "1"], ["h", None], ["raw", {"$base64": "AA=="}]],
    }

    (rig.folder / "order.avsc").write_text(json.dumps(schema))
    (rig.folder / "tail.txt").write_text(whole)
    files = [f"--avsc={source.name}={rig.folder}/order.avsc", f"--records={source.name}=-"]
    piped = ["sh", "-c", f'exec "$@" < {rig.folder}/tail.txt', "sh"]
    again = rig.command("try", job, *files, "--envelope", wrapper=piped).stdout
    assert [line | {"$offset": 0} for line in lines(again)] == [
        line | {"$offset": 0} for line in lines(whole)
    ]


def test_tail_shows_only_what_is_committed_and_can_follow(rig):
    out = rig.topic("out", ORDER, partitions=3)
    dead = rig.topic("dead")
    job = rig.job([{"topic": "absent"}], out, dead_letter={"topic": dead})
    assert rig.command("tail", job).stdout == ""
    out.send({"id": 1}, partition=2)
    producer = rig.open_transaction()
    out.enqueue({"id": 2}, producer=producer, partition=2)
    producer.flush()
    assert [line["id"] for line in lines(rig.command("tail", job).stdout)] == [1]

    follower = rig.spawn("tail", job, "--follow")
    follower.wait_for(lambda: follower.stdout, "the first record")
    producer.abort_transaction()
    out.send({"id": 3}, partition=2)
    follower.wait_for(lambda: follower.stdout.count("\n") == 2, "the second record")
    assert [line["id"] for line in lines(follower.stdout)] == [1, 3]

    dead.send(b"\0\x7f\xff\xff\xff?")
    (letter,) = lines(rig.command("tail", job, "--dead-letters").stdout)
    assert letter["$value"] == {"$base64": "AH////8/"}
    missing = rig.command("tail", job, "--set", f"output.topic={rig.prefix}no", status=1)
    assert "does not exist" in missing.error
