"""What Connect, Debezium and Java write, where the whole service is needed to show it."""

from harness import record


def test_the_null_of_an_optional_side_retracts(rig):
    stream = rig.topic("stream", record("Order", customer="int"))
    side = rig.topic("side", ["null", record("Customer", id="int", city="string")])
    out = rig.topic("out")
    side.send({"id": 1, "city": "Oslo"}, key=b"a")
    side.send({"id": 2, "city": "Rome"}, key=b"b")
    side.send(b"\0" + side.schema_id.to_bytes(4, "big") + b"\0", key=b"a")
    stream.send({"customer": 1}, {"customer": 2})
    table = {"topic": side.name, "fields": ["city"], "match": {"stream": "customer", "side": "id"}}
    rig.run(rig.job([stream], out, sides=[table]))
    assert out.values() == [{"customer": 1, "city": None}, {"customer": 2, "city": "Rome"}]


def test_a_conflict_is_warned_of_once(rig):
    left = rig.topic("left", record("Left", n="int"))
    right = rig.topic("right", record("Right", n="long"))
    out = rig.topic("out")
    service = rig.start(rig.job([left, right], out))
    left.send({"n": 1})
    out.await_records(1)
    left.register(record("Left", n="int", note=("string", "")))
    left.send({"n": 2, "note": "x"})
    out.await_records(2)
    service.stop()
    assert service.stderr.count("`n` becomes a string") == 1
