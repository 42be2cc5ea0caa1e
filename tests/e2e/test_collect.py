"""`collect`: a side's matching rows as an array."""

from typing import Any

import pytest

from harness import Job, Rig, Topic, record

ORDER = record("Order", id="int")
LINE = record("Line", order="int", no=(["null", "int"], None), sku="string")
MATCH = {"stream": "id", "side": "order"}


def topics(rig: Rig, **output_config: object) -> tuple[Topic, Topic, Topic]:
    out = rig.topic("out", config=output_config)
    return rig.topic("orders", ORDER), rig.topic("lines", LINE, partitions=2), out


def collect(rig: Rig, orders: Topic, lines: Topic, out: Topic, **side: Any) -> Job:
    side = {"topic": lines, "match": MATCH, "into": "lines", "collect": True, **side}
    return rig.job([orders], out, sides=[side])


def skus(out: Topic) -> list[list[str]]:
    return [[line["sku"] for line in order["lines"]] for order in out.values()]


def test_live_rows_of_every_version_are_collected_by_key(rig: Rig) -> None:
    orders, lines, out = topics(rig)
    lines.send({"order": 1, "sku": "second"}, key=b"b", partition=0)
    lines.send({"order": 1, "sku": "moves"}, {"order": 2, "sku": "moved"}, key=b"c", partition=0)
    lines.send({"order": 1, "sku": "deleted"}, None, key=b"d", partition=1)
    lines.send({"order": 1, "sku": "keyless"}, partition=1)
    orders.send({"id": 1}, {"id": 2}, {"id": 3})
    service = rig.start(collect(rig, orders, lines, out))
    out.await_records(3)

    lines.register(record("Line", qty=("int", 1), order="int", sku="string"))
    lines.send({"order": 1, "sku": "first", "qty": 5}, key=b"a", partition=1)
    orders.send({"id": 1})
    assert out.await_values(4)[3]["lines"] == [
        {"order": 1, "no": None, "sku": "first", "qty": 5},
        {"order": 1, "no": None, "sku": "second", "qty": 1},
    ]
    assert skus(out)[:3] == [["second"], ["moved"], []]
    service.await_metric("avroweld_enrich_hits_total", 3)
    assert service.metric("avroweld_enrich_misses_total", cause="no_key") == 1
    assert service.metric("avroweld_bad_records_total", reason="no_key") == 1
    side = service.status()["inputs"][1]["side"]
    assert (side["collect"], side["keys"]) == (True, 3)


def test_rows_are_ordered_by_value_with_nulls_last_and_then_by_key(rig: Rig) -> None:
    orders, lines, out = topics(rig)
    rows = {"a": None, "b": 10, "c": 9, "d": -1, "f": 9, "ee": 9, "gone": 1}
    for key, number in rows.items():
        lines.send({"order": 1, "no": number, "sku": key}, key=key.encode(), partition=0)
    lines.send({"order": 1, "no": 1, "sku": "cancelled"}, key=b"gone", partition=0)
    orders.send({"id": 1})
    order_by = ["no", "-length(sku)"]
    service = rig.start(
        collect(rig, orders, lines, out, order_by=order_by, where="sku <> 'cancelled'")
    )
    out.await_records(1)
    lines.send({"order": 1, "no": 0, "sku": "b"}, key=b"b", partition=0)
    orders.send({"id": 1})
    out.await_records(2)
    assert skus(out) == [["d", "ee", "c", "f", "b", "a"], ["d", "b", "ee", "c", "f", "a"]]
    service.stop()


@pytest.mark.parametrize("key_format", ["int", "string", "avro"])
def test_keys_that_are_read_are_ordered_by_value(rig: Rig, key_format: str) -> None:
    orders, lines, out = topics(rig)
    schema = rig.registry.register(f"{lines.name}-key", record("Key", shard="string", id="int"))
    keys = {
        "int": [n.to_bytes(4, signed=True) for n in (-10, -9, 9, 10)],
        "string": [b"a", b"ab", b"b", "\u00e4".encode()],
        "avro": [
            rig.registry.encode(schema, {"shard": shard, "id": n})
            for shard, n in [("ab", -1), ("ab", 9), ("ab", 10), ("b", 0)]
        ],
    }[key_format]
    for place in (2, 0, 3, 1):
        lines.send({"order": 1, "sku": str(place)}, key=keys[place])
    orders.send({"id": 1})
    rig.run(collect(rig, orders, lines, out, key_format=key_format))
    assert skus(out) == [["0", "1", "2", "3"]]


def test_change_events_are_collected_as_rows(rig: Rig) -> None:
    envelope = record("Envelope", before=["null", LINE], after=["null", "Line"], op="string")
    orders, lines, out = rig.topic("orders", ORDER), rig.topic("lines", envelope), rig.topic("out")
    for key, op, number in [("a", "r", 1), ("b", "c", 2), ("c", "c", 3), ("a", "u", 4)]:
        after = {"order": 1, "no": number, "sku": key}
        lines.send({"before": None, "after": after, "op": op}, key=key.encode())
    made_up = {"order": 0, "no": None, "sku": ""}
    lines.send({"before": made_up, "after": None, "op": "d"}, key=b"b")
    orders.send({"id": 1})
    rig.run(collect(rig, orders, lines, out, unwrap="debezium", order_by="no"))
    assert skus(out) == [["c", "a"]]


def test_rows_are_sorted_anew_when_the_type_of_their_order_changes(rig: Rig) -> None:
    orders, lines, out = topics(rig)
    rig.registry.set_level(lines.subject, "NONE")
    for number in (9, 10):
        lines.send({"order": 1, "no": number, "sku": str(number)}, key=str(number).encode())
    orders.send({"id": 1})
    rig.start(collect(rig, orders, lines, out, order_by="no", fields=["sku"]))
    out.await_records(1)
    lines.register(record("Line", order="int", no="string", sku="string"))
    lines.send({"order": 1, "no": "5", "sku": "5"}, key=b"5")
    orders.send({"id": 1})
    out.await_records(2)
    assert skus(out) == [["9", "10"], ["10", "5", "9"]]


def test_expressions_and_later_sides_read_the_array(rig: Rig) -> None:
    orders, lines, out = topics(rig)
    products = rig.topic("products", record("Product", sku="string", title="string"))
    products.send({"sku": "x", "title": "first"})
    lines.send({"order": 1, "no": 2, "sku": "y"}, key=b"a")
    lines.send({"order": 1, "no": 1, "sku": "x"}, key=b"b")
    orders.send({"id": 1}, {"id": 2})
    job = collect(rig, orders, lines, out, order_by="no")
    match = {"stream": "lines.sku", "side": "sku"}
    product = {"topic": products, "match": match, "fields": ["title"]}
    job.update(
        sides=[*job.settings["sides"], product],
        output={"compute": {"count": "cardinality(lines)"}, "drop": ["lines"]},
    )
    assert "not into an array" in rig.command("plan", job, status=2).stderr
    rig.run(job, "--set", "sides.1.match.stream=lines[1].sku")
    assert out.values() == [
        {"id": 1, "title": "first", "count": 2},
        {"id": 2, "title": None, "count": 0},
    ]


def test_an_array_that_does_not_fit_is_a_bad_record_that_names_its_key(rig: Rig) -> None:
    orders, lines, out = topics(rig, **{"max.message.bytes": 100_000})
    dead = rig.topic("dead")
    sizes = {1: 10_000, 2: 935, 3: 900}  # far too many, just too many, and many
    for order, count in sizes.items():
        for n in range(count):
            lines.enqueue({"order": order, "sku": f"{n:0105}"}, key=f"{order}.{n:05}".encode())
    rig.kafka.flush()
    for order in (1, 2, 3, 3, 3, 3, 4):
        orders.send({"id": order}, key=f"order-{order}".encode())
    job = collect(rig, orders, lines, out)
    job.update(dead_letter={"topic": dead})
    rig.run(job)

    assert skus(out) == [[f"{n:0105}" for n in range(900)]] * 4 + [[]]
    letters = dead.read()
    assert [letter.header("avroweld.reason") for letter in letters] == ["too_large"] * 2
    messages = [letter.header("avroweld.error") or "" for letter in letters]
    for order, message in enumerate(messages, 1):
        assert f"`lines` of key `order-{order}`" in message and f"order = `{order}`" in message
    assert 100_000 < int(messages[0].partition("over ")[2].split()[0]) < 150_000


def test_a_filter_on_the_result_can_leave_out_an_array_that_would_not_fit(rig: Rig) -> None:
    orders, lines, out = topics(rig, **{"max.message.bytes": 20_000})
    for n in range(100):
        lines.enqueue({"order": 1, "sku": "x" * 1000}, key=str(n).encode())
    orders.send({"id": 1}, {"id": 2})
    job = collect(rig, orders, lines, out)
    job.update(output={"where": "cardinality(lines) < 10"})
    rig.run(job)
    assert out.values() == [{"id": 2, "lines": []}]


def test_no_rows_are_a_miss_that_can_be_waited_for(rig: Rig) -> None:
    orders, lines, out = topics(rig)
    orders.send({"id": 1})
    service = rig.start(collect(rig, orders, lines, out, wait="10m", on_miss="drop"))
    service.await_metric("avroweld_enrich_held_records", 1)
    lines.send({"order": 1, "sku": "late"}, key=b"a")
    out.await_records(1)
    assert skus(out) == [["late"]]


def test_a_published_array_does_not_become_a_record(rig: Rig) -> None:
    orders, lines, out = topics(rig)
    job = collect(rig, orders, lines, out)
    assert "lines, collected by key" in rig.command("plan", job).stdout
    rig.run(job)
    service = rig.run(job, "--set", "sides.0.collect=false", status=3)
    assert "published as an array" in service.stderr and "set `collect: true`" in service.stderr


@pytest.mark.parametrize(
    ("side", "words"),
    [
        ({"into": None}, "sides.0.collect: needs `into`"),
        ({"match": "key"}, "needs a `match` by fields"),
        ({"match": None}, "needs a `match` by fields"),
        ({"as_of": "event_time"}, "needs `as_of: now`"),
        ({"collect": False, "order_by": "no"}, "sides.0.order_by: orders collected rows"),
        ({"order_by": "no desc"}, "sides.0.order_by"),
        ({"collect": "yes"}, "`false` or `true`"),
    ],
)
def test_settings_that_cannot_work_are_refused(rig: Rig, side: dict[str, Any], words: str) -> None:
    side = {"topic": "lines", "match": MATCH, "into": "lines", "collect": True, **side}
    job = rig.job([{"topic": "orders"}], {"topic": "out"}, sides=[side])
    assert words in rig.command("plan", job, status=2).stderr
