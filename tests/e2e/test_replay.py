"""`replay`: dead letters go through the job again, each as the record that it was."""

import socket

import pytest

from harness import record
from harness.change_events import envelope, event

TEXT = record("Order", n="string")
SIDE = record("Event", v="int")
AS_INT = {"cast": {"n": "int"}}
T0 = 1_700_000_000_000
HOUR = 3_600_000


def replay(rig, job, *arguments, **options):
    return rig.command("replay", job, *arguments, **options)


def origins(letters):
    names = ("topic", "partition", "offset", "timestamp", "job")
    return [tuple(letter.header(f"avroweld.{name}") for name in names) for letter in letters]


def headers_of(job, topic, /, offset=0, **more):
    """What a dead letter of the job has, for a test that writes its own."""
    facts = {"topic": topic, "partition": 0, "offset": offset, "reason": "conversion"}
    facts |= {"job": job.settings["name"], "timestamp": T0, **more}
    return [(f"avroweld.{name}", str(value)) for name, value in facts.items() if value is not None]


def texts(topic):
    return [value["n"] for value in topic.values()]


@pytest.mark.parametrize(
    "mode", [{}, {"merge": {"order": "time"}}, {"mode": "append"}], ids=["merge", "time", "append"]
)
def test_a_letter_is_a_record_of_its_own_topic_once(rig, mode):
    first = rig.topic("first", TEXT, 3)
    last = rig.topic("last", record("Order", m="string"), 3)
    out, dead = rig.topic("out", partitions=3), rig.topic("dead", partitions=2)
    first.send({"n": "1"}, {"n": "x"}, partition=2, timestamp=T0, headers=[("trace", b"t")])
    last.send({"m": "y"}, key=b"k", partition=1, timestamp=T0 + 1)
    guarded = {"where": "CAST(n AS int) > 0"}, {"where": "CAST(m AS int) > 0"}
    inputs = [{"topic": first}, {"topic": last, "rename": {"m": "n"}}]
    at = "concat($topic, ' ', $partition, ' ', $offset)"
    output = {"topic": out, "source_field": "origin", "compute": {"at": at}}
    before = [each | guard for each, guard in zip(inputs, guarded, strict=True)]
    job = rig.job(before, output, dead_letter={"topic": dead}, **mode)
    rig.run(job)
    assert sorted(origins(dead.read())) == [
        (first.name, "2", "1", str(T0), job.settings["name"]),
        (last.name, "1", "0", str(T0 + 1), job.settings["name"]),
    ]

    # This would fail the layout of an append that had not begun.
    last.register(record("Order", m="string", note=(["null", "string"], None)))
    job.update(inputs=inputs)
    progress = rig.committed(job, first)
    assert "wrote 2 records" in replay(rig, job).stderr
    replay(rig, job)
    _, x, y = sorted(out.read(), key=lambda each: each.value["n"])
    assert x.value == {"n": "x", "note": None, "origin": first.name, "at": f"{first.name} 2 1"}
    assert y.value == {"n": "y", "note": None, "origin": last.name, "at": f"{last.name} 1 0"}
    assert (x.partition, x.key, x.timestamp, x.headers) == (2, None, T0, [("trace", b"t")])
    assert (y.key, y.timestamp, y.headers) == (b"k", T0 + 1, [])
    assert rig.committed(job, first) == progress


def test_what_is_still_bad_comes_round_once_a_replay_and_holds_up_nothing(rig):
    source, out, dead = rig.topic("in", TEXT), rig.topic("out"), rig.topic("dead")
    job = rig.job([{"topic": source, **AS_INT}], out, dead_letter={"topic": dead})
    source.send(b"junk", b"junk", b"junk", {"n": "one"}, timestamp=T0, headers=[("trace", b"t")])
    rig.run(job)
    job.update(dead_letter={"max_consecutive": 1})
    replay(rig, job)
    letters = dead.read()
    assert len(letters) == 8
    for old, new in zip(letters[:4], letters[4:], strict=True):
        assert (new.data, new.headers) == (old.data, old.headers)

    job.update(inputs=[{"topic": source, "compute": {"n": "length(n)"}}])
    replay(rig, job)
    assert [(each.value, each.timestamp) for each in out.read()] == [({"n": 3}, T0)]
    assert origins(dead.read()[8:]) == origins(letters[:3])


def test_only_the_jobs_own_whole_letters_are_replayed(rig):
    source, out, dead = rig.topic("in", TEXT), rig.topic("out"), rig.topic("dead")
    job = rig.job([source], out, dead_letter={"topic": dead})
    ours = headers_of(job, source.name)
    for text, headers in {
        "of another job": headers_of(job, source.name, job="other"),
        "of another job of 0.1.0": headers_of(job, "elsewhere", job=None, timestamp=None),
        "cut": headers_of(job, source.name, 7, truncated=5000),
        "no letter": [],
        "damaged": headers_of(job, source.name, partition=-1),
        "of a former input": headers_of(job, "former", 9),
        "ours": ours,
        "ours, once another's": headers_of(job, "x", job="other", truncated=1) + ours,
    }.items():
        dead.send({"n": text}, schema_id=source.schema_id, headers=headers)
    log = replay(rig, job).stderr
    assert [(each.value["n"], each.headers) for each in out.read()] == [
        ("ours", []),
        ("ours, once another's", []),
    ]
    assert f"warning: skipping the dead letter of {source.name} partition 0 at offset 7" in log
    assert "not those of a dead letter" in log
    assert "former is no longer an input" in log
    assert origins(dead.read()[8:]) == [("former", "0", "9", str(T0), job.settings["name"])]


def test_a_result_that_the_broker_refuses_is_a_letter_again(rig):
    source, dead = rig.topic("in", TEXT), rig.topic("dead")
    out = rig.topic("out", config={"max.message.bytes": 2000})
    # With compression the size cannot be checked ahead, so a transaction is aborted.
    job = rig.job([source], out, dead_letter={"topic": dead}, kafka={"compression.type": "gzip"})
    large = "".join(f"{n**7:x}" for n in range(1000))
    for offset, text in enumerate(["a", large, "b"]):
        headers = headers_of(job, source.name, offset)
        dead.send({"n": text}, schema_id=source.schema_id, headers=headers)
    replay(rig, job)
    assert [(each.value["n"], each.timestamp) for each in out.read()] == [("a", T0), ("b", T0)]
    (letter,) = dead.read()[3:]
    assert (letter.header("avroweld.offset"), letter.header("avroweld.reason")) == (
        "1",
        "too_large",
    )


def test_a_pattern_gives_each_letter_its_topic(rig):
    one, two = rig.topic("in.one", TEXT), rig.topic("in.two", record("Order", n="string", m="int"))
    out, dead = rig.topic("out"), rig.topic("dead")
    pattern = {"pattern": rig.prefix + r"in\..*"}
    output = {"topic": out, "source_field": "origin"}
    guarded = pattern | {"where": "CAST(n AS int) > 0"}
    job = rig.job([guarded], output, dead_letter={"topic": dead})
    one.send({"n": "x"})
    two.send({"n": "y", "m": 2})
    rig.run(job)
    job.update(inputs=[pattern])
    replay(rig, job)
    assert sorted(out.values(), key=lambda value: value["n"]) == [
        {"n": "x", "m": None, "origin": one.name},
        {"n": "y", "m": 2, "origin": two.name},
    ]
    assert rig.registry.versions(out.subject) == [1]


def test_a_delete_hides_only_the_tombstone_of_its_own_table(rig):
    a, b = (rig.topic(name, envelope(id="int")) for name in "ab")
    out, dead = rig.topic("out"), rig.topic("dead")
    inputs = [{"topic": topic, "unwrap": "debezium"} for topic in (a, b)]
    job = rig.job(inputs, out, dead_letter={"topic": dead})
    delete = event("d", before={"id": 1})
    letters = [(a, event("c", {"id": 1})), (a, delete), (a, None), (a, delete), (b, None)]
    for offset, (topic, value) in enumerate(letters):
        headers = headers_of(job, topic.name, offset, timestamp=T0 + offset)
        dead.send(value, key=b"1", schema_id=topic.schema_id, headers=headers)
    replay(rig, job)
    results = [(each.timestamp - T0, each.value) for each in out.read()]
    assert results == [(0, {"id": 1}), (1, None), (3, None), (4, None)]


@pytest.mark.parametrize("max_state", ["512MiB", "1MiB"])
def test_letters_in_any_order_get_the_event_of_their_time(rig, max_state):
    stream = rig.topic("stream", TEXT)
    side = rig.topic("side", record("Event", v="int", pad="string"))
    out, dead = rig.topic("out"), rig.topic("dead", partitions=3)
    for hour in range(3000):
        side.enqueue({"v": hour, "pad": "." * 1000}, timestamp=T0 + hour * HOUR)
    enrich = {"max_state": max_state}
    job = rig.job([stream, side], out, mode="enrich", enrich=enrich, dead_letter={"topic": dead})
    hours = {0: [2900, 2901, 2902, 5, 2999, 1500], 1: [10]}
    for partition, some in hours.items():
        for hour in some:
            headers = headers_of(job, stream.name, hour, timestamp=T0 + hour * HOUR + 1)
            dead.enqueue({"n": str(hour)}, stream.schema_id, partition=partition, headers=headers)
    rig.kafka.flush()
    log = replay(rig, job).stderr
    assert sorted((int(value["n"]), value["v"]) for value in out.values()) == sorted(
        (hour, hour) for hour in hours[0] + hours[1]
    )
    assert ("reading it again" in log) == (max_state == "1MiB")


@pytest.mark.parametrize("as_of", ["now", "event_time"])
def test_it_runs_beside_a_replica_that_has_the_port_the_name_and_the_folder(rig, as_of):
    stream, side = rig.topic("stream", TEXT, 2), rig.topic("side", SIDE, 2)
    out, dead = rig.topic("out"), rig.topic("dead")
    entry = {"topic": side, "match": "key", "partitioned": True, "on_miss": "dead_letter"}
    job = rig.job(
        [stream],
        out,
        sides=[entry | {"as_of": as_of}],
        dead_letter={"topic": dead},
        replica="only",
        kafka={"group.instance.id": "only"},
        state={"dir": str(rig.folder / "state")},
    )
    service = rig.start(job)
    for p in range(2):
        stream.send({"n": str(p)}, key=str(p), partition=p, timestamp=T0 + p * 100 * HOUR)
    dead.await_records(2)
    side.send({"v": 11}, key="1", partition=1, timestamp=T0)
    port = "--set", f"http.listen={service.url.removeprefix('http://')}"
    replay(rig, job, *port)
    side.send({"v": 10}, key="0", partition=0, timestamp=T0)
    assert "taking up the state" in replay(rig, job, *port).stderr
    stream.send({"n": "2"}, key="1", partition=1, timestamp=T0 + 101 * HOUR)
    results = [(value["n"], value["v"]) for value in out.await_values(3)]
    assert results == [("1", 11), ("0", 10), ("2", 11)]
    assert service.metric("avroweld_rebalances_total") == 1
    service.stop()


def test_a_kill_repeats_nothing(rig):
    stream, side = rig.topic("stream", TEXT), rig.topic("side", SIDE)
    out, dead = rig.topic("out"), rig.topic("dead", partitions=2)
    sides = [{"topic": side, "match": "key", "wait": "1h"}]
    job = rig.job([stream], out, sides=sides, dead_letter={"topic": dead}, commit_interval="5m")
    side.send({"v": 1}, key="known")
    # Partition 0 is committed up to a letter that waits, and partition 1 then stays uncommitted.
    for n, (partition, key) in enumerate([(0, "known"), (0, "late"), (0, "known"), (1, "later")]):
        headers = headers_of(job, stream.name, n)
        options = {"key": key, "partition": partition, "headers": headers}
        dead.send({"n": str(n)}, schema_id=stream.schema_id, **options)
    first = rig.spawn("replay", job, "--set", "kafka.transaction.timeout.ms=600000")
    out.await_records(1)
    (committed,) = out.ends()
    side.send({"v": 2}, key="later")
    first.wait_for(lambda: out.ends()[0] > committed, "a result in the open transaction")
    first.kill()
    side.send({"v": 3}, key="late")
    replay(rig, job)
    assert sorted(texts(out)) == ["0", "1", "2", "3"]


def test_letters_that_have_expired_are_warned_of(rig):
    source, out, dead = rig.topic("in", TEXT), rig.topic("out"), rig.topic("dead")
    job = rig.job([source], out, dead_letter={"topic": dead})
    letter = {"schema_id": source.schema_id, "headers": headers_of(job, source.name)}
    dead.send({"n": "old"}, timestamp=T0, **letter)
    assert "over 7 days old" in replay(rig, job).stderr
    dead.send({"n": "expired"}, {"n": "kept"}, **letter)
    dead.delete_before(0, 2)
    log = replay(rig, job).stderr
    assert "no longer has offset 1" in log
    assert "7 days" not in log
    assert texts(out) == ["old", "kept"]


def test_a_compacted_output_needs_force(rig):
    source, dead = rig.topic("in", TEXT), rig.topic("dead")
    out = rig.topic("out", config={"cleanup.policy": "compact"})
    job = rig.job([source], out, dead_letter={"topic": dead})
    dead.send({"n": "x"}, key="k", schema_id=source.schema_id, headers=headers_of(job, source.name))
    assert "--force" in replay(rig, job, status=2).error
    assert out.read() == []
    replay(rig, job, "--force")
    assert texts(out) == ["x"]


@pytest.mark.parametrize(
    ("side", "settings", "named"),
    [
        ({}, {"dead_letter": None}, "dead_letter.topic"),
        ({}, {"enrich": {"emit": "changes"}}, "enrich.emit"),
        ({"start": "latest"}, {}, "sides.0.start"),
    ],
)
def test_what_cannot_be_replayed_is_refused_before_any_connection(rig, side, settings, named):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        kafka = {"bootstrap.servers": f"127.0.0.1:{held.getsockname()[1]}"}
        sides = [{"topic": "side", "match": "key", **side}]
        settings = {"dead_letter": {"topic": "dead"}, "sides": sides, "kafka": kafka} | settings
        job = rig.job([{"topic": "in"}], {"topic": "out"}, **settings)
        assert named in replay(rig, job, status=2).error
