"""`unwrap: debezium`, on events that are written here. tests/debezium has the real connector."""

import json

import pytest
from confluent_kafka import TopicPartition

from harness import record
from harness.change_events import PLACEHOLDER, envelope, event
from harness.waiting import wait_for

PEOPLE = envelope(id="int", bio="string")


def person(number, bio="text", **more):
    return {"id": number, "bio": bio, **more}


def send(topic, *pairs):
    for key, value in pairs:
        topic.enqueue(value, key=key)
    topic.send()


def unwrapped(topic, **settings):
    return {"topic": topic, "unwrap": "debezium", **settings}


def pairs(topic):
    return [(each.key and each.key.decode(), each.value) for each in topic.read()]


def reasons(topic):
    return [(int(d.header("avroweld.offset")), d.header("avroweld.reason")) for d in topic.read()]


@pytest.fixture
def people(rig):
    return rig.topic("people", PEOPLE)


@pytest.fixture
def out(rig):
    return rig.topic("out")


@pytest.fixture
def dead(rig):
    return rig.topic("dead")


def test_a_tombstone_is_skipped_only_right_after_its_delete(rig, people, out, dead):
    delete = event("d", before=person(1, ""))
    send(people, ("a", delete), ("a", None), ("a", None))
    send(people, ("b", delete), ("c", None))
    send(people, ("d", delete), ("d", b"no framing"), ("d", None))
    send(people, (None, delete), (None, None))
    job = rig.job([unwrapped(people)], out, dead_letter={"topic": dead})
    service = rig.start(job)
    service.await_metric("avroweld_skipped_deletes_total", 3, topic=people.name)
    service.stop()
    assert pairs(out) == [(key, None) for key in "aabcdd"]
    assert reasons(dead) == [(6, "framing")]


def stored_metadata(rig, job, topic):
    """The Python client at times reads past its end, so other bytes may follow it."""
    consumer = rig.kafka.new_consumer(group_id=job.settings["name"])
    try:
        return consumer.committed([TopicPartition(topic.name, 0)])[0].metadata
    except UnicodeDecodeError as error:
        return error.object.decode(errors="replace")
    finally:
        consumer.close()


def test_the_delete_is_remembered_by_the_group(rig, people, out):
    job = rig.job([unwrapped(people)], out)
    upstream = rig.open_transaction()
    people.enqueue(event("d", before=person(1, "")), key="a", producer=upstream)
    upstream.commit_transaction()
    rig.run(job)
    assert stored_metadata(rig, job, people).startswith("avroweld/2 mode=merge bad=0 memo=")
    send(people, ("a", None))
    rig.run(job)
    assert stored_metadata(rig, job, people).startswith("avroweld/1 mode=merge bad=0")
    assert pairs(out) == [("a", None)]


def test_a_rebalance_between_a_delete_and_its_tombstone(rig, out):
    people = rig.topic("people", PEOPLE, partitions=2)
    job = rig.job([unwrapped(people)], out)

    def send_to_both(key, value):
        for partition in (0, 1):
            people.send(value, key=f"{key}{partition}", partition=partition)
        wait_for(lambda: rig.committed(job, people) == people.ends(), "the commit")

    delete = event("d", before=person(1, ""))
    first = rig.start(job)
    send_to_both("a", delete)
    second = rig.start(job)
    wait_for(lambda: rig.assignments(job) == [1, 1], "a partition for each replica")
    send_to_both("a", None)
    # The partition returns to a replica that last saw another key's delete in it.
    send_to_both("b", delete)
    second.stop()
    send_to_both("b", None)
    first.stop()
    assert sorted(pairs(out)) == [(key, None) for key in ("a0", "a1", "b0", "b1")]


def test_an_abort_forgets_a_delete_that_was_not_committed(rig, people, dead):
    """The broker refuses the keyless row, so all is replayed from the first tombstone."""
    out = rig.topic("out", config={"cleanup.policy": "compact"})
    delete = event("d", before=person(1, ""))
    job = rig.job([unwrapped(people)], out, dead_letter={"topic": dead}, commit_interval="5s")
    send(people, ("a", None), (None, event("c", person(2))), ("a", delete))
    rig.run(job)
    assert pairs(out) == [("a", None), ("a", None)]


@pytest.mark.parametrize(("on_delete", "rows"), [("row", [person(1, "old")]), ("drop", [])])
def test_a_delete_as_a_row_or_as_nothing(rig, people, out, on_delete, rows):
    send(people, ("a", event("d", before=person(1, "old"))), ("a", None), ("b", None))
    rig.run(rig.job([unwrapped(people, on_delete=on_delete)], out))
    assert out.values() == rows


def test_an_older_row_gets_null_and_not_the_made_up_default(rig, people, out):
    send(people, ("a", event("r", person(1))))
    people.register(envelope(id="int", bio="string", added=("long", 0)))
    send(people, ("b", event("c", person(2, added=7))))
    rig.run(rig.job([unwrapped(people)], out))
    assert out.values() == [person(1, added=None), person(2, added=7)]


def test_the_placeholder_is_bad_only_where_it_would_be_written(rig, out, dead):
    numbers = {"type": "array", "items": "int"}
    table = rig.topic("table", envelope(id="int", bio="string", scores=numbers, photo="bytes"))
    whole = person(1, scores=[1], photo=b"")
    changes = [{"photo": b"n/a"}, {"bio": "n/a"}, {"scores": list(b"n/a")}, {"bio": PLACEHOLDER}]
    table.send_all(event("u", whole | change) for change in changes)
    source = unwrapped(table, placeholder="n/a", drop=["photo"], rename={"bio": "about"})
    rig.run(rig.job([source], out, dead_letter={"topic": dead}))
    assert [row["about"] for row in out.values()] == ["text", PLACEHOLDER]
    assert reasons(dead) == [(1, "unavailable"), (2, "unavailable")]
    message = dead.read()[0].header("avroweld.error")
    assert all(words in message for words in ("`bio`", "REPLICA IDENTITY FULL", "drop", "nullif"))


def test_a_side_fills_from_the_last_row_of_any_version(rig, people, out):
    send(people, *((str(n), event("c", person(n, f"bio {n}"))) for n in (1, 2, 3)))
    send(people, ("2", event("u", person(2, "newer"))), ("2", event("u", person(2, PLACEHOLDER))))
    send(people, ("3", event("d", before=person(3, ""))), ("3", None))
    rig.registry.set_level(people.subject, "NONE")
    people.register(envelope(age="int", about=["null", "string"], id="long"))
    for age in (1, 2):
        rows = [{"id": n, "about": PLACEHOLDER, "age": age} for n in (1, 2, 3, 4)]
        send(people, *((str(row["id"]), event("u", row)) for row in rows))
    stream = rig.topic("stream", record("Visit", who="int"))
    stream.send_all({"who": n} for n in (1, 2, 3, 4))
    side = unwrapped(people, aliases={"bio": "about"}, fields=["about", "age"])
    side["match"] = {"stream": "who", "side": "id"}
    service = rig.run(rig.job([stream], out, sides=[side]))
    assert [(row["about"], row["age"]) for row in out.values()] == [
        ("bio 1", 2),
        ("newer", 2),
        (None, None),
        (None, None),
    ]
    assert "REPLICA IDENTITY FULL" in service.stderr


def test_plan_shows_the_row_and_refuses_what_is_no_envelope(rig, people, out):
    plain = rig.topic("plain", record("Person", id="int", bio="string"))
    job = rig.job([plain, unwrapped(people)], out, mode="append")
    schema = json.loads(rig.command("plan", job, "--schema").stdout)
    assert schema["fields"] == plain.schema()["fields"]
    refusal = rig.command("plan", job, "--set", "inputs.0.unwrap=debezium", status=3).error
    assert "inputs.0.unwrap" in refusal and "no field `after`" in refusal


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"inputs": [{"topic": "a", "on_delete": "row"}]}, "inputs.0.on_delete"),
        ({"inputs": [{"topic": "a", "placeholder": "x"}]}, "inputs.0.placeholder"),
        ({"inputs": [unwrapped("a", placeholder="hex:78")]}, "inputs.0.placeholder"),
        ({"sides": [unwrapped("b", on_delete="tombstone")]}, "sides.0.on_delete"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(rig, settings, words):
    job = rig.job([{"topic": "a"}], {"topic": "out"})
    job.update(**settings)
    assert words in rig.run(job, status=2).error


def test_expressions_see_the_op_and_the_envelope(rig, people, out):
    plain = rig.topic("plain", record("Person", id="int"))
    plain.send({"id": 9})
    send(people, ("a", event("u", person(1, "new"), person(1, "old"), lsn=5)))
    rig.registry.set_level(people.subject, "NONE")
    people.register(envelope(id="int", about="string", added=("long", 0)))
    row = {"id": 2, "about": "x", "added": 3}
    send(people, ("b", event("c", row, lsn=6)), ("c", event("r", row, lsn=7)))
    source = unwrapped(people, aliases={"bio": "about"}, where="$op <> 'r'", fields=["id"])
    source["compute"] = {"was": "$event.before.about", "added": "$event.after.added"}
    output = {"topic": out, "compute": {"op": "$op", "lsn": "$event.source.lsn"}}
    job = rig.job([source, plain], output)
    rig.run(job)
    assert sorted(out.values(), key=lambda row: row["id"]) == [
        {"id": 1, "was": "old", "added": None, "op": "u", "lsn": 5},
        {"id": 2, "was": None, "added": 3, "op": "c", "lsn": 6},
        {"id": 9, "was": None, "added": None, "op": None, "lsn": None},
    ]
    refusal = rig.command("plan", job, "--set", "inputs.1.where=$op = 'c'", status=2).error
    assert "inputs.1.where" in refusal and "unwrap: debezium" in refusal


NULLIF = f"nullif(bio, '{PLACEHOLDER}')"
BAD = "unavailable"


@pytest.mark.parametrize(
    ("source", "output", "result"),
    [
        ({"compute": {"bio": NULLIF}}, {}, [person(1, None)]),
        ({"compute": {"n": "1"}}, {"compute": {"bio": NULLIF}}, [person(1, None, n=1)]),
        ({"where": f"bio <> '{PLACEHOLDER}'"}, {}, []),
        ({}, {"where": "id = 2"}, []),
        ({}, {"drop": ["bio"]}, [{"id": 1}]),
        ({"fields": ["id"], "compute": {"id": "$event.after.id"}}, {}, [{"id": 1}]),
        ({"compute": {"n": "1"}}, {}, BAD),
        ({"drop": ["bio"], "where": "length(bio) > 0"}, {}, BAD),
        ({"drop": ["bio"], "compute": {"copy": "bio"}}, {}, BAD),
        ({"drop": ["bio"], "compute": {"copy": "$event.after.bio"}}, {}, BAD),
        ({"drop": ["bio"], "compute": {"copy": "$event"}}, {}, BAD),
        ({"compute": {"n": "1"}}, {"compute": {"bio": "upper(bio)"}}, BAD),
    ],
)
def test_the_placeholder_under_expressions(rig, source, output, result):
    (rig.folder / "t.avsc").write_text(json.dumps(PEOPLE))
    (rig.folder / "t.jsonl").write_text(json.dumps(event("u", person(1, PLACEHOLDER))))
    job = rig.job([unwrapped("t", **source)], {"topic": "out", **output})
    trial = rig.command("try", job, status=int(result == BAD))
    if result == BAD:
        assert all(words in trial.error for words in ("REPLICA IDENTITY FULL", "drop", "nullif"))
    else:
        assert [json.loads(line) for line in trial.stdout.splitlines()] == result


def test_the_placeholder_is_never_looked_up(rig, people, out, dead):
    words = rig.topic("words", record("Word", word="string"))
    words.send({"word": "text"})
    send(people, ("a", event("u", person(1, PLACEHOLDER))), ("b", event("c", person(2))))
    side = {"topic": words, "match": {"stream": "bio", "side": "word"}, "on_miss": "drop"}
    output = {"topic": out, "drop": ["bio"]}
    rig.run(rig.job([unwrapped(people)], output, sides=[side], dead_letter={"topic": dead}))
    assert out.values() == [{"id": 2, "word": "text"}]
    assert reasons(dead) == [(0, "unavailable")]


def test_a_side_fills_from_a_row_that_it_filtered_out(rig, out):
    table = rig.topic("table", envelope(id="int", bio="string", shown="boolean"))
    changes = [("first", True), ("second", False), (PLACEHOLDER, True)]
    send(table, *(("1", event("u", person(1, bio, shown=shown))) for bio, shown in changes))
    stream = rig.topic("stream", record("Visit", who="int"))
    stream.send({"who": 1})
    side = unwrapped(table, where="shown", fields=["id"], compute={"loud": "upper(bio)"})
    rig.run(rig.job([stream], out, sides=[side | {"match": {"stream": "who", "side": "id"}}]))
    assert out.values() == [{"who": 1, "id": 1, "loud": "SECOND"}]


def test_a_true_before_gives_the_key_that_the_row_had(rig, people, out, dead):
    send(
        people,
        ("1", event("c", person(1, "a"))),
        ("1", event("u", person(1, "a"), person(1, "a"))),
        ("1", event("u", person(1, "b"), person(1, "a"))),
        ("1", event("u", person(1, "c"))),
        ("1", event("u", person(1, "c"), person(1, PLACEHOLDER))),
        ("1", event("d", before=person(1, "b"))),
        ("1", None),
        (None, event("d", before=person(2, "d"))),
    )
    source = unwrapped(people, replica_identity="full", where="bio <> 'd'")
    service = rig.run(rig.job([source], {"topic": out, "key": "bio"}, dead_letter={"topic": dead}))
    a, b = ("a", person(1, "a")), ("b", person(1, "b"))
    assert pairs(out) == [a, a, ("a", None), b, ("b", None), ("d", None)]
    assert reasons(dead) == [(3, "no_before"), (4, "unavailable")]
    assert "output.key needs more" not in service.stderr


def test_a_key_that_needs_before_is_warned_of(rig, people, out):
    rig.registry.register(f"{people.name}-key", record("Key", id="int"))
    job = rig.job([unwrapped(people, key_format="avro")], {"topic": out, "key": "id"})

    def warns(*settings):
        plan = rig.command("plan", job, *(f"--set={setting}" for setting in settings))
        return "output.key needs more" in plan.stdout + plan.stderr

    assert not warns()
    assert warns("output.key=bio")
    assert warns("inputs.0.key_format=bytes")
    assert not warns("output.key=bio", "inputs.0.replica_identity=full")
    job.update(sides=[unwrapped(people, key_format="avro", match="key", into="again")])
    assert not warns("output.key=bio", "enrich.emit=changes")


@pytest.mark.parametrize("as_of", ["now", "event_time"])
def test_a_side_on_disk_still_fills_after_a_restart(rig, people, out, as_of):
    stream = rig.topic("stream", record("Visit", who="int"))
    side = unwrapped(people, match={"stream": "who", "side": "id"}, fields=["bio"], as_of=as_of)
    side["compute"] = {"op": "$op"}
    job = rig.job([stream], out, sides=[side], state={"dir": str(rig.folder / "state")})
    for change in (event("c", person(1, "long")), event("u", person(1, PLACEHOLDER))):
        send(people, ("1", change))
        stream.send({"who": 1})
        rig.run(job)
    assert [(row["bio"], row["op"]) for row in out.values()] == [("long", "c"), ("long", "u")]


@pytest.mark.parametrize(("key", "warns"), [("region", True), ("id", False)])
def test_a_key_from_a_side_is_warned_of_where_updates_need_their_former_key(
    rig, people, out, key, warns
):
    regions = rig.topic("regions", record("Region", region="string"))
    job = rig.job(
        [unwrapped(people, replica_identity="full")],
        {"topic": out, "key": key},
        sides=[{"topic": regions, "match": "key"}],
    )
    plan = rig.command("plan", job)
    assert ("output.key reads a side" in plan.stdout + plan.stderr) == warns
