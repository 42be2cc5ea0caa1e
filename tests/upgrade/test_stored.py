"""A job that the release began goes on under this build: nothing twice, nothing lost."""

import json

import pytest

from harness import record
from upgrade import RELEASED

BAD = b"not avro"


def numbers(topic):
    return [value["n"] for value in topic.values()]


@pytest.mark.parametrize("guarantee", ["exactly_once", "at_least_once"])
def test_a_merge_keeps_its_offsets_its_starts_and_its_schema(rig, guarantee):
    web = rig.topic("web", record("Web", n="int", code="int"), partitions=2)
    store = rig.topic("store", record("Store", m="int", code="string"))
    out = rig.topic("out")
    inputs = [web, {"topic": store, "rename": {"m": "n"}, "start": "latest"}]
    job = rig.job(inputs, {"topic": out, "source_field": "origin"}, guarantee=guarantee)
    store.send({"m": -1, "code": "before the start"})
    web.send({"n": 1, "code": 7}, partition=0)
    rig.run(job, binary=RELEASED)

    web.send({"n": 2, "code": 8}, partition=0)
    web.send({"n": 3, "code": 9}, partition=1)
    store.send({"m": 4, "code": "x"})
    rig.run(job)
    assert sorted(out.values(), key=lambda value: value["n"]) == [
        {"n": 1, "code": "7", "origin": web.name},
        {"n": 2, "code": "8", "origin": web.name},
        {"n": 3, "code": "9", "origin": web.name},
        {"n": 4, "code": "x", "origin": store.name},
    ]
    assert rig.registry.versions(out.subject) == [1]


@pytest.mark.parametrize("mode", ["merge", "append"])
def test_a_side_is_added_to_a_job_that_has_run(rig, mode):
    first, last = (rig.topic(name, record("Order", n="int")) for name in ("first", "last"))
    names, out = rig.topic("names", record("Name", n="int", name="string")), rig.topic("out")
    job = rig.job([first, last], out, mode=mode)
    first.send({"n": 1})
    rig.run(job, binary=RELEASED)

    names.send({"n": 2, "name": "two"})
    last.send({"n": 2})
    job.update(sides=[{"topic": names, "match": {"stream": "n", "side": "n"}}])
    rig.run(job)
    assert out.values() == [{"n": 1}, {"n": 2, "n_0": 2, "name": "two"}]


def test_a_schema_that_supersedes_another_is_kept(rig):
    web, out = rig.topic("web", record("Web", n="int")), rig.topic("out")
    job = rig.job([web], out)
    web.send({"n": 1})
    rig.run(job, binary=RELEASED)
    # What the release registers when an outdated replica's schema has landed on top of its own.
    out.register(out.schema() | {"avroweld.supersedes": 1})
    versions = rig.registry.versions(out.subject)
    assert len(versions) == 2

    web.send({"n": 2})
    rig.run(job)
    assert numbers(out) == [1, 2]
    assert rig.registry.versions(out.subject) == versions


def test_an_append_goes_on_from_the_middle_of_its_head(rig):
    schema = record("Order", n="int")
    head, tail = rig.topic("head", schema), rig.topic("tail", schema)
    out, dead = rig.topic("out"), rig.topic("dead")
    job = rig.job([head, tail], out, mode="append")
    head.send({"n": 1}, BAD, {"n": 2})
    tail.send({"n": 3})
    rig.run(job, binary=RELEASED, status=1)
    assert numbers(out) == [1]

    head.send({"n": 99})
    tail.send({"n": 4})
    job.update(dead_letter={"topic": dead})
    rig.run(job)
    assert numbers(out) == [1, 2, 3, 4]
    assert [letter.data for letter in dead.read()] == [BAD]


def test_an_append_stays_in_its_last_input(rig):
    schema = record("Order", n="int")
    head, tail = rig.topic("head", schema, partitions=2), rig.topic("tail", schema)
    out = rig.topic("out")
    job = rig.job([head, tail], out, mode="append")
    head.send({"n": 1}, partition=1)
    tail.send({"n": 2})
    rig.run(job, binary=RELEASED)

    head.send({"n": 99}, partition=0)
    tail.send({"n": 3})
    rig.run(job)
    assert numbers(out) == [1, 2, 3]


def test_an_enrichment_keeps_each_name_with_its_source(rig):
    rooms = rig.topic("rooms", record("Room", id="int", v="string"))
    sensors = rig.topic("sensors", record("Sensor", room="int", v="int"))
    out = rig.topic("out")
    side = {"topic": rooms, "match": {"stream": "room", "side": "id"}}
    job = rig.job([side, sensors], out, mode="enrich", enrich={"stream": sensors})
    rooms.send({"id": 1, "v": "hall"})
    sensors.send({"room": 1, "v": 10}, key=b"k")
    rig.run(job, binary=RELEASED)

    # A fresh plan for this order would give the name `v` to the sensors.
    job.update(inputs=[{"topic": sensors}, side])
    sensors.send({"room": 1, "v": 11}, key=b"k")
    rig.run(job)
    assert [(each.key, each.value) for each in out.read()] == [
        (b"k", {"id": 1, "v": "hall", "room": 1, "v_0": v}) for v in (10, 11)
    ]
    assert rig.registry.versions(out.subject) == [1]


def test_dead_letters_keep_their_headers_and_still_print(rig):
    web, out = rig.topic("web", record("Web", n="int")), rig.topic("out")
    dead = rig.topic("dead")
    job = rig.job([web], out, dead_letter={"topic": dead})
    web.send(BAD, key=b"k", headers=[("trace", b"t")])
    rig.run(job, binary=RELEASED)
    printed = rig.command("tail", job, "--dead-letters", binary=RELEASED).stdout
    assert json.loads(rig.command("tail", job, "--dead-letters").stdout) == json.loads(printed)

    web.send(BAD, key=b"k", headers=[("trace", b"t")])
    rig.run(job)
    old, new = (dict(letter.headers) for letter in dead.read())
    assert old.keys() <= new.keys()
    assert (old["avroweld.offset"], new["avroweld.offset"]) == (b"0", b"1")
    for name in old.keys() - {"avroweld.offset", "avroweld.error"}:
        assert new[name] == old[name]


def test_its_dead_letters_are_replayed_with_their_records_timestamps(rig):
    web = rig.topic("web", record("Web", n="string"), partitions=2)
    out, dead = rig.topic("out"), rig.topic("dead", partitions=2)
    job = rig.job([{"topic": web, "cast": {"n": "int"}}], out, dead_letter={"topic": dead})
    first_ms = 1_700_000_000_000
    for n in range(1, 41):
        web.enqueue({"n": "x" * n}, key=str(n), partition=n % 2, timestamp=first_ms + n)
    web.send(BAD, partition=0, timestamp=first_ms)
    rig.run(job, binary=RELEASED)
    (expired,) = (letter for letter in dead.read() if letter.key == b"1")
    web.delete_before(1, 1)

    job.update(inputs=[{"topic": web, "compute": {"n": "length(n)"}}])
    assert "the record is gone" in rig.command("replay", job).stderr
    results = sorted((each.value["n"], each.timestamp, each.headers) for each in out.read())
    assert results == [(1, expired.timestamp, [])] + [(n, first_ms + n, []) for n in range(2, 41)]
    (again,) = (letter for letter in dead.read() if letter.header("avroweld.job"))
    assert (again.data, again.header("avroweld.timestamp")) == (BAD, str(first_ms))
