"""Record keys: how they are read and compared, and the output's key schema."""

import json
import struct

import pytest

from harness import record
from harness.web import Answer

COMPACTED = {"cleanup.policy": "compact"}
EPOCH_MS = 1_700_000_000_000


def keyed(rig, topic, schema):
    """Registers a key schema, and gives the function that encodes with it."""
    schema_id = rig.registry.register(f"{topic.name}-key", schema)
    return lambda value: rig.registry.encode(schema_id, value)


def with_shop(**fields):
    schema = record("Key", **fields)
    schema["fields"].append({"name": "shop", "type": "string", "default": "main"})
    return schema


@pytest.fixture
def stream(rig):
    return rig.topic("stream", record("S", n="int"))


@pytest.fixture
def side(rig):
    return rig.topic("side", record("Side", v="int"), partitions=2)


@pytest.fixture
def out(rig):
    return rig.topic("out")


@pytest.mark.parametrize("match", ["key", {"stream": "n", "side": "v"}], ids=["key", "field"])
@pytest.mark.parametrize("as_of", ["now", "event_time"])
def test_stored_keys_stay_right_under_a_new_key_version(rig, stream, side, out, match, as_of):
    old = keyed(rig, side, record("Key", id="int"))
    for n in (1, 2):
        side.send({"v": n}, key=old({"id": n}), partition=0, timestamp=EPOCH_MS)
    entry = {"topic": side, "match": match, "as_of": as_of, "key_format": "avro"}
    service = rig.start(rig.job([{"topic": stream, "key_format": "string"}], out, sides=[entry]))
    stream.send({"n": 1}, key="1", timestamp=EPOCH_MS + 1)
    assert out.await_values(1) == [{"n": 1, "v": 1}]

    new = keyed(rig, side, with_shop(id="long"))
    later = {"partition": 1, "timestamp": EPOCH_MS + 2}
    side.send(None, key=new({"id": 1, "shop": "main"}), **later)
    side.send(None, key=new({"id": 2, "shop": "eu"}), **later)
    for n in (1, 2):
        stream.send({"n": n}, key=str(n), timestamp=EPOCH_MS + 3)
    assert out.await_values(3)[1:] == [{"n": 1, "v": None}, {"n": 2, "v": 2}]
    service.stop()


def test_a_delete_outlasts_sweeps_and_an_older_value_elsewhere(rig, stream, side, out):
    side.send(None, key="gone", partition=0, timestamp=EPOCH_MS + 10)
    for n in range(20_000):
        side.enqueue(None, key=f"{n:032}", partition=0, timestamp=EPOCH_MS + 20)
    rig.kafka.flush()
    service = rig.start(rig.job([stream], out, sides=[{"topic": side, "match": "key"}]))
    stream.send({"n": 1}, key="gone")
    out.await_values(1)
    side.send({"v": 1}, key="gone", partition=1, timestamp=EPOCH_MS)
    stream.send({"n": 2}, key="gone")
    assert [row["v"] for row in out.await_values(2)] == [None, None]
    service.stop()


def test_a_key_that_does_not_fit_is_bad_where_it_is_read(rig, stream, side, out):
    dead = rig.topic("dead")
    side.send({"v": 1}, key=struct.pack(">q", -7))
    side.send({"v": 2}, key=b"short")
    stream.send({"n": 1}, key=struct.pack(">i", -7))
    stream.send({"n": 2}, key=b"-7")
    inputs = [{"topic": stream, "key_format": "int"}]
    sides = [{"topic": side, "match": "key", "key_format": "long"}]
    service = rig.run(rig.job(inputs, out, sides=sides, dead_letter={"topic": dead}))
    assert "of 5 bytes, is not a long" in service.stderr
    assert out.values() == [{"n": 1, "v": 1}]
    assert "inputs.0.key_format" in dead.read()[0].header("avroweld.error")

    unread = rig.topic("unread")
    rig.run(rig.job(inputs, unread, name="unread"))
    assert [row.key for row in unread.read()] == [struct.pack(">i", -7), b"-7"]


def test_a_side_with_no_key_subject_retracts_by_bytes_under_avro_keys(rig, stream, side, out):
    key = keyed(rig, stream, "int")
    side.send({"v": 1}, None, key="a")
    side.send({"v": 2}, key="b")
    stream.send({"n": 1}, {"n": 2}, key=key(0))
    sides = [{"topic": side, "match": {"stream": "n", "side": "v"}}]
    rig.run(rig.job([stream], out, sides=sides, keys="avro"))
    assert [row["v"] for row in out.values()] == [None, 2]


def test_a_compacted_output_keeps_its_key_schema_while_running(rig, stream):
    out, dead = rig.topic("out", config=COMPACTED), rig.topic("dead")
    job = rig.job([stream], out, keys="avro", dead_letter={"topic": dead})
    stream.send({"n": 1}, key=keyed(rig, stream, record("Key", id="int"))({"id": 1}))
    service = rig.start(job)
    out.await_records(1)

    wide = keyed(rig, stream, record("Key", id="long"))
    stream.send({"n": 2}, key=wide({"id": 2**40}))
    stream.send(None, key=wide({"id": 1}))
    row, delete = out.await_records(2)
    assert (delete.key, delete.data) == (row.key, None)
    assert dead.read()[0].header("avroweld.reason") == "conversion"
    plan = json.loads(rig.command("plan", job, "--json").stdout)["key"]
    assert (plan["verdict"], plan["schema"]["fields"][0]["type"]) == ("unchanged", "int")

    stream.send({"n": 3}, key=keyed(rig, stream, with_shop(id="long"))({"id": 1, "shop": "x"}))
    service.wait(3)
    assert "`shop` is new" in service.error
    assert "`shop` is new" in rig.command("plan", job, status=3).error
    assert rig.registry.versions(f"{out.name}-key") == [1]


def test_plan_warns_of_inputs_that_overwrite_each_other(rig, stream, side, out):
    def warnings(output):
        plan = json.loads(rig.command("plan", rig.job([stream, side], output), "--json").stdout)
        return [warning["message"] for warning in plan["warnings"]]

    assert "output.key" in warnings(rig.topic("table", config=COMPACTED))[0]
    assert warnings(out) == []
    missing = rig.job([stream, side], {"topic": rig.prefix + "missing"})
    assert "has not said whether" in rig.command("plan", missing).stderr


def test_an_enrichment_registers_the_keys_that_it_passes_on(rig, stream, side, out):
    schemas = [record("Key", id="int"), with_shop(id="int")]
    keys = [keyed(rig, stream, schema)({"id": 1, "shop": "x"}) for schema in schemas]
    for key in keys:
        stream.send({"n": 1}, key=key)
    proxy = rig.proxy()
    subject = f"{out.name}-key"
    refusal = Answer(403, b'{"error_code": 40301, "message": "no"}', {})
    proxy.fault = lambda request: refusal if subject in request.path else None
    inputs = [stream, {"topic": side, "match": {"stream": "n", "side": "v"}}]
    job = rig.job(inputs, out, mode="enrich", keys="avro", registry={"url": proxy.url})
    assert "could not register the schema of the keys" in rig.run(job).stderr
    assert [row.key for row in out.read()] == keys

    proxy.fault = lambda _: None
    for _ in range(2):
        rig.run(job)
        assert rig.registry.versions(subject) == [1, 2]
    assert rig.registry.latest(subject) == schemas[1]
