"""`output.key` and `$key`. What needs no broker goes through `try`."""

import json

import pytest

from harness import record
from harness.change_events import envelope, event

SHORT = {"type": "int", "connect.type": "int16"}
DATE = {"type": "int", "connect.name": "io.debezium.time.Date"}


def delete(key):
    return {"$key": key, "$value": None}


@pytest.fixture
def trial(rig):
    """Runs `try`. A topic is its value schema, its key schema or None, and its lines."""

    def run(topics, inputs, output, *flags, status=0, **settings):
        for name, (schema, key_schema, lines) in topics.items():
            (rig.folder / f"{name}.avsc").write_text(json.dumps(schema))
            if key_schema is not None:
                (rig.folder / f"{name}-key.avsc").write_text(json.dumps(key_schema))
            (rig.folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, lines)))
        job = rig.job(inputs, {"topic": "out", **output}, **settings)
        result = rig.command("try", job, "--envelope", *flags, status=status)
        if status != 0:
            return result.error
        return [json.loads(line) for line in result.stdout.splitlines()]

    return run


def keys(lines):
    """Each line's key, and whether it is a tombstone."""
    return [(line.get("$key"), "$value" in line) for line in lines]


@pytest.mark.parametrize(
    ("key_format", "schema", "key", "name"),
    [
        ("string", None, "é", "$key"),
        ("int", None, -7, "$key"),
        ("long", None, 2**40, "$key"),
        ("avro", "long", 7, "$key"),
        ("avro", "bytes", "AQI=", "$key"),
        ("avro", ["null", record("Key", id="int")], {"id": 7}, "$key.id"),
    ],
)
def test_the_key_is_read_in_every_format(trial, key_format, schema, key, name):
    topics = {"a": (record("A", n="int"), schema, [{"$key": key, "n": 1}, {"n": 2}])}
    entry = {"topic": "a", "key_format": key_format, "compute": {"early": name}}
    first, second = trial(topics, [entry], {"compute": {"late": name}})
    value = key["id"] if isinstance(key, dict) else key
    assert (first["$key"], first["early"], first["late"]) == (key, value, value)
    assert (second["early"], second["late"]) == (None, None)


def test_both_halves_of_a_match_and_a_filter_read_keys(trial):
    topics = {
        "a": (record("A", n="int"), None, [{"$key": f"u{n}", "n": n} for n in (1, 2)]),
        "b": (record("B", v="int"), None, [{"$key": n, "v": 10 * n} for n in (1, 2)]),
    }
    match = {"stream": "substr($key, 2)", "side": "$key"}
    side = {"topic": "b", "key_format": "long", "where": "$key < 2", "match": match}
    lines = trial(topics, [{"topic": "a", "key_format": "string"}], {}, sides=[side])
    assert [line["v"] for line in lines] == [10, None]


def test_a_text_key_may_be_empty_or_null_and_loses_the_old_key_s_headers(trial):
    headers = {"apicurio.key.globalId": "x", "__key_schema_id": "x", "trace": "t"}
    lines = [{"$key": "old", "$headers": headers, "s": s} for s in ("x", "", None)]
    topics = {"a": (record("A", s=["null", "string"]), None, lines)}
    written = trial(topics, [{"topic": "a"}], {"key": "s"})
    assert [line.get("$key") for line in written] == ["x", "", None]
    assert all(line["$headers"] == [["trace", "t"]] for line in written)


KEYS = {
    "renamed": ({"rename": {"id": "n"}}, {"key": {"k": "n"}}, {"k": 7}),
    "cast": ({"cast": {"id": "decimal(5,2)"}}, {"key": "id"}, "7.00"),
    "labelled": ({}, {"key": "day"}, "1970-01-03"),
    "dropped": ({}, {"key": "id", "drop": ["id"]}, "7"),
    "topic": ({}, {"key": "src || id", "source_field": "src"}, "a7"),
    "computed-twice": (
        {"compute": {"needless": "10 / n0", "id": "id + 1"}},
        {"compute": {"also": "1 / (id - id + n0)", "id": "id * 10"}, "key": {"k": "id"}},
        {"k": 80},
    ),
    "null-is-replaced": ({"compute": {"c": "coalesce(gone, 'none')"}}, {"key": "c || id"}, "none7"),
    "old-key": (
        {},
        {"key": {"old": "$key", "n": "$key.id"}},
        {"old": {"day": "1970-01-03", "id": 7}, "n": 7},
    ),
}


@pytest.mark.parametrize("case", KEYS)
def test_a_row_its_filtered_update_and_its_tombstone_get_one_key(trial, case):
    settings, output, expected = KEYS[case]
    key = {"day": 2, "id": 7}
    schema = record("A", id="long", day=DATE, n0="int", gone=["null", "string"])
    lines = [{"$key": key, **key, "n0": n0, "gone": None} for n0 in (1, 0)] + [delete(key)]
    topics = {"a": (schema, record("Key", day=DATE, id="int"), lines)}
    entry = {"topic": "a", "key_format": "avro", "where": "n0 <> 0", **settings}
    written = trial(topics, [entry], {"on_filtered": "tombstone", **output})
    assert keys(written) == [(expected, False), (expected, True), (expected, True)]


def test_a_filtered_record_has_all_its_fields_and_needs_no_key_of_its_own(trial):
    lines = [{"email": "x", "n": 1}, {"email": "x", "n": 0}, {"email": None, "n": 0}]
    topics = {"a": (record("A", email=["null", "string"], n="int"), None, lines)}
    for entry, output in [({"where": "n > 0"}, {}), ({}, {"where": "n > 0"})]:
        entry = {"topic": "a", "compute": {"half": "n / 2", "mail": "upper(email)"}, **entry}
        written = trial(topics, [entry], {"key": "mail", "on_filtered": "tombstone", **output})
        assert keys(written) == [("X", False), ("X", True)]


def test_a_side_s_field_is_known_only_to_a_row_that_was_joined(trial):
    lines = [{"$key": {"id": 1}, "c": 5, "n": n} for n in (1, 0)] + [delete({"id": 1})]
    topics = {
        "a": (record("A", c="int", n="int"), record("Key", id="int"), lines),
        "b": (record("B", id="int"), None, [{"id": 5}]),
    }
    arguments = (
        topics,
        [{"topic": "a", "key_format": "avro"}],
        {"key": "id", "where": "n > 0", "on_filtered": "tombstone"},
    )
    settings = {
        "sides": [{"topic": "b", "match": {"stream": "c", "side": "id"}}],
        "dead_letter": {"topic": "dead"},
    }
    assert keys(trial(*arguments, **settings)) == [("5", False), ("5", True)]
    (letter,) = trial(*arguments, "--dead-letters", **settings)
    assert (letter["$key"], dict(letter["$headers"])["avroweld.reason"]) == ({"id": 1}, "no_key")


def test_a_side_that_is_found_by_key_shares_the_key_s_fields(trial):
    key = record("Key", id="int")
    topics = {
        "a": (record("A", n="int"), key, [{"$key": {"id": 1}, "n": 1}, delete({"id": 1})]),
        "b": (record("B", id="int"), key, [{"$key": {"id": 1}, "id": 1}]),
    }
    sides = [{"topic": "b", "match": "key", "into": "b"}]
    written = trial(topics, [{"topic": "a"}], {"key": "b.id"}, keys="avro", sides=sides)
    assert keys(written) == [("1", False), ("1", True)]


def test_inputs_of_different_types_give_a_row_and_its_tombstone_one_key(trial):
    topics = {
        name: (record("R", id=kind), record("Key", id=kind), [{"$key": row, **row}, delete(row)])
        for name, kind, row in [("a", "int", {"id": 1}), ("b", "string", {"id": "x"})]
    }
    written = trial(topics, [{"topic": "a"}, {"topic": "b"}], {"key": {"id": "id"}}, keys="avro")
    assert sorted((key["id"], gone) for key, gone in keys(written)) == [
        (key, gone) for key in "1x" for gone in (False, True)
    ]


@pytest.mark.parametrize(
    ("key", "words"),
    [
        (["n"], "expected an expression, or a map"),
        ({}, "the key has no fields"),
        ({"k": "m"}, "output.key.k"),
        ("$key", "key_format"),
    ],
)
def test_a_wrong_key_is_refused(trial, key, words):
    topics = {"a": (record("A", n="int"), None, [{"n": 1}])}
    assert words in trial(topics, [{"topic": "a"}], {"key": key}, status=2)


def test_the_key_schema_has_room_and_never_changes(rig):
    allowed = {"type": "string", "connect.parameters": {"allowed": "a"}}
    source = rig.topic("in", record("R", id=SHORT, kind=allowed, at=record("At", x="int")))
    out, dead = rig.topic("out", partitions=4), rig.topic("dead")
    parts = {"id": "id", "kind": "kind", "at": "at"}
    job = rig.job([source], {"topic": out, "key": parts}, dead_letter={"topic": dead})
    text = rig.command("plan", job).stdout
    assert "Output key avroweld.Key" in text
    assert ["output.key.id", "int", "id"] in [line.split() for line in text.splitlines()]
    row = {"id": 1, "kind": "a", "at": {"x": 2}}
    source.send(row)
    service = rig.start(job)
    out.await_records(1)
    subject = f"{out.name}-key"
    types = [field["type"] for field in rig.registry.latest(subject)["fields"]]
    assert (types[:2], types[2]["fields"][0]["type"]) == (["long", "string"], "long")

    source.register(record("R", id=["null", "long"], kind="string", at=record("At", x="long")))
    source.send({**row, "id": None}, row)
    first, second = out.await_records(2)
    assert (first.key, first.partition) == (second.key, second.partition)
    assert dead.read()[0].header("avroweld.reason") == "conversion"
    service.stop()
    tail = rig.command("tail", job, "--envelope").stdout
    assert json.loads(tail.splitlines()[0])["$key"] == row

    for changed, word in [({**parts, "more": "1"}, "`more` is new"), ({"id": "id"}, "`kind`")]:
        other = rig.job([source], {"topic": out, "key": changed}, name="other")
        assert word in rig.run(other, status=3).error
    assert rig.registry.versions(subject) == [1]


def test_a_part_that_is_always_null_leaves_the_rest_of_the_key(trial):
    topics = {"a": (record("A", n="int"), None, [{"n": 1}])}
    lines = trial(topics, [{"topic": "a"}], {"key": {"none": "null", "n": "n"}})
    assert keys(lines) == [({"none": None, "n": 1}, False)]


def moved_and_deleted():
    first, second = {"id": 1, "x": "a"}, {"id": 1, "x": "b"}
    events = [event("c", first), event("u", second, first), event("d", before=second)]
    return {"a": (envelope(id="int", x="string"), None, [{"$key": "1", **e} for e in events])}


@pytest.mark.parametrize(
    "key", ["$event.after.x", "copy", "coalesce($event.after.x, $event.before.x)"]
)
def test_a_key_from_the_event_follows_a_true_before(trial, key):
    entry = {"topic": "a", "unwrap": "debezium", "replica_identity": "full"}
    entry["compute"] = {"copy": "$event.after.x"}
    lines = trial(moved_and_deleted(), [entry], {"key": key})
    assert keys(lines) == [("a", False), ("a", True), ("b", False), ("b", True)]


def test_a_delete_s_key_sees_its_source_but_no_before_that_may_be_made_up(trial):
    entry = {"topic": "a", "unwrap": "debezium", "key_format": "string"}
    lines = trial(moved_and_deleted(), [entry], {"key": "$event.source.db || $key"})
    assert keys(lines)[-1] == ("shop1", True)
    output = {"key": "coalesce($event.after.x, $event.before.x)"}
    assert "its tombstone has no key" in trial(moved_and_deleted(), [entry], output, status=1)


@pytest.mark.parametrize(
    ("other", "named"), [("long", "the key"), (record("Key", id="string"), "key field `id`")]
)
def test_a_conflict_of_keys_is_warned_of_as_one(rig, trial, other, named):
    value = record("A", id="int")
    topics = {"a": (value, record("Key", id="int"), []), "b": (value, other, [])}
    trial(topics, [{"topic": "a"}, {"topic": "b"}], {}, keys="avro")
    job = rig.job([{"topic": "a"}, {"topic": "b"}], {"topic": "out"}, keys="avro")
    log = rig.command("try", job).stderr
    assert f"{named} becomes a string" in log
    assert "output.key" in log
