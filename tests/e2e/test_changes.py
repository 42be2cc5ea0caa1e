"""`emit: changes` on real Kafka: the table that the output holds, and what is written for it."""

import json
import os
import time
from typing import Any

import pytest

from harness import Job, Rig, Service, Topic, record
from harness.change_events import PLACEHOLDER, envelope, event
from harness.waiting import wait_for

COMPACT = {"cleanup.policy": "compact"}
ORDER = record("Order", customer=["null", "int"], note="string")
CUSTOMER = record("Customer", id="int", name="string")
EARLIER = int(time.time() * 1000) - 3_600_000
FAN_OUT = int(os.environ.get("FAN_OUT_ROWS", "30000"))

Table = dict[str, Any]


class Shop:
    """Orders, each with its customer's name."""

    def __init__(self, rig: Rig, on_miss: str = "keep", **out_config: object) -> None:
        self.rig = rig
        self.orders = rig.topic("orders", ORDER, partitions=2, config=COMPACT)
        self.customers = rig.topic("customers", CUSTOMER, config=COMPACT)
        self.out = rig.topic("out", config=COMPACT | out_config)
        match = {"stream": "customer", "side": "id"}
        side = {"topic": self.customers, "fields": ["name"], "match": match, "on_miss": on_miss}
        self.job = rig.job([self.orders], self.out, sides=[side], enrich={"emit": "changes"})

    def order(self, key: str, customer: int | None, note: str = "", **envelope: Any) -> None:
        envelope.setdefault("partition", 0)
        self.orders.send({"customer": customer, "note": note}, key=key, **envelope)

    def delete(self, key: str, partition: int = 0) -> None:
        self.orders.send(None, key=key, partition=partition)

    def customer(self, number: int, name: str | None) -> None:
        self.customers.send(name and {"id": number, "name": name}, key=str(number))

    def names(self) -> Table:
        return {key: row["name"] for key, row in table(self.out).items()}

    def await_names(self, **names: str | None) -> None:
        wait_for(lambda: self.names() == names, f"the table {names}")

    def history(self) -> list[tuple[str, str | None]]:
        """Each record's key and name, with "deleted" for a tombstone."""
        return [
            ((r.key or b"").decode(), r.value["name"] if r.data else "deleted")
            for r in self.out.read()
        ]


def table(topic: Topic) -> Table:
    last = {(r.key or b"").decode(): r for r in topic.read()}
    return {key: r.value for key, r in last.items() if r.data is not None}


def restart_writes_nothing(rig: Rig, job: Job, *topics: Topic) -> None:
    before = [len(topic.read()) for topic in topics]
    rig.run(job)
    assert [len(topic.read()) for topic in topics] == before


def test_a_foreign_key_changes_quickly_and_goes_to_null_and_back(rig: Rig) -> None:
    shop = Shop(rig)
    for number, name in enumerate(["zero", "one", "two"]):
        shop.customer(number, name)
    shop.order("a", 0)
    service = rig.start(shop.job)
    shop.await_names(a="zero")
    shop.orders.send(*({"customer": n, "note": ""} for n in (1, 2)), key="a", partition=0)
    shop.await_names(a="two")
    shop.order("a", None)
    shop.await_names(a=None)
    shop.order("a", 2)
    shop.await_names(a="two")
    written = len(shop.history())
    shop.customer(0, "no longer a's")
    shop.customer(1, "nor is this")
    shop.customer(2, "deux")
    shop.await_names(a="deux")
    service.stop()
    assert shop.history()[written:] == [("a", "deux")]


def test_deletes_are_written_only_for_rows_that_were_in_the_result(rig: Rig) -> None:
    shop = Shop(rig, on_miss="drop")
    shop.customer(1, "one")
    shop.order("a", 1)
    shop.delete("a")
    shop.order("a", 1)
    shop.delete("never seen")
    shop.order("never matched", 9)
    shop.delete("never matched")
    service = rig.start(shop.job)
    shop.out.await_records(3)
    shop.customer(1, None)
    shop.await_names()
    shop.customer(1, "one")
    shop.await_names(a="one")
    service.stop()
    assert shop.history() == [("a", name) for name in ["one", "deleted"] * 2 + ["one"]]


def test_a_row_written_again_keeps_its_headers_and_takes_the_time_of_now(rig: Rig) -> None:
    shop = Shop(rig)
    headers = [("trace", b"t"), ("avroweld.row", b"1 upstream 0 0"), ("empty", None)]
    shop.order("a", 1, timestamp=EARLIER, headers=headers, partition=1)
    service = rig.start(shop.job)
    shop.await_names(a=None)
    shop.customer(1, "one")
    first, second = shop.out.await_records(2)
    assert first.timestamp == EARLIER
    assert second.timestamp > EARLIER + 3_000_000
    assert second.headers[:-1] == [("trace", b"t"), ("empty", None)]
    assert (second.header("avroweld.row") or "").startswith(f"1 {shop.orders.name} 1 0 ")

    service.await_metric("avroweld_changes_rewritten_total", 1)
    status = service.status()
    assert status["changes"].pop("bytes") > 0
    assert status["changes"] == {"rows": 1, "dirty_rows": 0, "rewritten": 1, "restore_remaining": 0}
    assert [entry["topic"] for entry in status["inputs"]] == [shop.orders.name, shop.customers.name]


def test_rows_whose_deletes_were_compacted_away_while_stopped_leave(rig: Rig) -> None:
    shop = Shop(rig, on_miss="drop")
    for topic in (shop.orders, shop.customers):
        topic.delete()
        topic.create(1, {"retention.ms": 86_400_000})
    shop.customer(1, "one")
    shop.customer(2, "two")
    for key, customer in [("gone itself", 2), ("orphan", 1), ("stays", 2)]:
        shop.order(key, customer)
    assert "can lose rows to retention" in rig.run(shop.job).stderr
    # Compaction leaves as little of a deleted row, once its tombstone has expired.
    shop.customers.delete_before(0, 1)
    shop.orders.delete_before(0, 1)
    rig.run(shop.job)
    assert sorted(shop.history()[3:]) == [("gone itself", "deleted"), ("orphan", "deleted")]

    assert "The output is a table" in rig.command("plan", shop.job).stdout
    plan = json.loads(rig.command("plan", shop.job, "--json").stdout)
    warned = [w["message"].split()[0] for w in plan["warnings"] if w["kind"] == "retention"]
    assert warned == [shop.orders.name, shop.customers.name]


def test_a_child_moves_to_another_parent(rig: Rig) -> None:
    parents = rig.topic("parents", record("Parent", id="int"), config=COMPACT)
    children = rig.topic("children", record("Child", parent="int", n="int"), config=COMPACT)
    out = rig.topic("out", config=COMPACT)
    match = {"stream": "id", "side": "parent"}
    side = {"topic": children, "fields": ["n"], "match": match, "into": "all", "collect": True}
    for number in (1, 2):
        parents.send({"id": number}, key=str(number))
        children.send({"parent": 1, "n": number}, key=f"child {number}")
    service = rig.start(rig.job([parents], out, sides=[side], enrich={"emit": "changes"}))

    def families() -> Table:
        return {key: [child["n"] for child in row["all"]] for key, row in table(out).items()}

    wait_for(lambda: families() == {"1": [1, 2], "2": []}, "the first families")
    children.send({"parent": 2, "n": 1}, key="child 1")
    wait_for(lambda: families() == {"1": [2], "2": [1]}, "the move")
    assert "retention" not in service.stderr


def test_a_side_and_an_input_that_are_one_topic(rig: Rig) -> None:
    staff = rig.topic("staff", record("Person", id="int", boss="int", name="string"), 2, COMPACT)
    out = rig.topic("out", config=COMPACT)
    match = {"stream": "boss", "side": "id"}
    side = {"topic": staff, "fields": ["name"], "match": match, "into": "manager"}
    job = rig.job([staff], out, sides=[side], enrich={"emit": "changes"})

    def hire(number: int, boss: int, name: str) -> None:
        staff.send(
            {"id": number, "boss": boss, "name": name}, key=str(number), partition=number % 2
        )

    def managers() -> Table:
        return {key: (row["manager"] or {}).get("name") for key, row in table(out).items()}

    hire(2, 1, "Bo")
    service = rig.start(job)
    wait_for(lambda: managers() == {"2": None}, "the first row")
    hire(1, 1, "Al")
    hire(1, 1, "Alice")
    wait_for(lambda: managers() == {"1": "Alice", "2": "Alice"}, "the boss")
    service.stop()
    staff.send(None, key="1", partition=1)
    rig.run(job)
    assert managers() == {"2": None}


def test_a_new_field_is_written_only_where_it_is_not_null(rig: Rig) -> None:
    shop = Shop(rig)
    shop.order("a", 1)
    shop.order("b", 1)
    service = rig.start(shop.job)
    shop.await_names(a=None, b=None)
    fields = [{"name": "customer", "type": ["null", "long"]}, {"name": "note", "type": "string"}]
    fields.append({"name": "gift", "type": ["null", "string"], "default": None})
    shop.orders.register({**ORDER, "fields": fields})
    shop.order("a", 1)
    shop.orders.send({"customer": 1, "note": "", "gift": "yes"}, key="b", partition=0)
    assert shop.out.await_records(3)[2].value["gift"] == "yes"

    fields.append({"name": "count", "type": "int", "default": 1})
    shop.orders.register({**ORDER, "fields": fields})
    shop.orders.send({"customer": 1, "note": "", "gift": None, "count": 2}, key="c", partition=0)
    shop.out.await_records(6)
    service.stop()
    assert {key: row["count"] for key, row in table(shop.out).items()} == {"a": 1, "b": 1, "c": 2}
    rig.run(shop.job)
    assert len(shop.out.read()) == 6


def test_an_output_key_changes_and_passes_to_another_row(rig: Rig) -> None:
    shop = Shop(rig)
    shop.job.update(output={"key": "name"})
    for key, number in [("a", 1), ("b", 2)]:
        shop.customer(number, f"name {number}")
        shop.order(key, number, note=key, partition=number - 1)

    def notes() -> Table:
        return {key: row["note"] for key, row in table(shop.out).items()}

    replicas = [rig.start(shop.job) for _ in range(2)]
    wait_for(lambda: rig.assignments(shop.job) == [1, 1], "two replicas")
    wait_for(lambda: notes() == {"name 1": "a", "name 2": "b"}, "the first table")
    shop.order("b", 1, note="b", partition=1)
    wait_for(lambda: notes() == {"name 1": "b"}, "the clash")
    replicas[0].wait_for(
        lambda: any("output key `name 1`" in replica.stderr for replica in replicas), "a warning"
    )
    shop.order("a", 2, note="a")
    wait_for(lambda: notes() == {"name 1": "b", "name 2": "a"}, "the swap")
    for replica in replicas:
        replica.stop()
    shop.customer(1, "renamed")
    shop.delete("a")
    rig.run(shop.job)
    assert notes() == {"renamed": "b"}


@pytest.mark.parametrize("is_optional", [False, True])
def test_a_placeholder_takes_its_value_from_the_keys_last_row(rig: Rig, is_optional: bool) -> None:
    shop = Shop(rig)
    events = rig.topic("events", partitions=1, config={"retention.ms": -1})
    schema = record("Envelope", before=["null", ORDER], after=["null", "Order"], op="string")
    events.register(["null", schema] if is_optional else schema)
    shop.job.update(inputs=[{"topic": events, "unwrap": "debezium"}])
    unchanged = "__debezium_unavailable_value"
    for op, customer, note in [("c", 1, "long"), ("u", 2, unchanged), ("u", 3, unchanged)]:
        after = {"customer": customer, "note": note}
        events.send({"before": None, "after": after, "op": op}, key="a")
    rig.run(shop.job)
    shop.customer(3, "three")
    rig.run(shop.job)
    assert table(shop.out) == {"a": {"customer": 3, "note": "long", "name": "three"}}
    events.send({"before": None, "after": None, "op": "d"}, None, key="a")
    rig.run(shop.job)
    assert shop.history() == [("a", None)] * 3 + [("a", "three"), ("a", "deleted")]


def test_a_placeholder_that_is_read_again_after_its_row_has_gone_is_not_bad(rig: Rig) -> None:
    shop = Shop(rig)
    events = rig.topic("events", envelope(customer="int", note="string"))
    shop.job.update(
        inputs=[{"topic": events, "unwrap": "debezium"}], state={"dir": str(rig.folder / "state")}
    )
    changes = [event("c", {"customer": 1, "note": "long"})]
    changes.append(event("u", {"customer": 2, "note": PLACEHOLDER}))
    events.send(*changes, event("d"), key="gone")
    events.send(*changes, key="stays")
    rig.run(shop.job)
    # The state is then ahead of the group, as it is after an abort.
    rig.command("reset", shop.job, "--to", "earliest", "--execute")
    restart_writes_nothing(rig, shop.job, shop.out)
    assert table(shop.out) == {"stays": {"customer": 2, "note": "long", "name": None}}


@pytest.mark.parametrize(
    "names", [["__key_schema_id"], ["apicurio.key.globalId", "apicurio.key.encoding"]]
)
def test_a_tombstone_has_the_headers_that_its_key_is_read_by(rig: Rig, names: list[str]) -> None:
    shop = Shop(rig, on_miss="drop", **{"max.message.bytes": 2000})
    shop.job.update(dead_letter={"topic": rig.topic("dead")})
    keys = ["missed while stopped", "missed", "too large", "deleted"]
    headers = {key: [(name, key.encode()) for name in names] for key in keys}
    for number, key in enumerate(keys):
        shop.customer(number, "name")
        shop.order(key, number, headers=[("trace", b"t"), *headers[key]])
    rig.run(shop.job)
    shop.customer(0, None)
    rig.start(shop.job)
    shop.out.await_records(5)
    shop.customer(1, None)
    shop.customer(2, "x" * 3000)
    shop.orders.send(None, key="deleted", partition=0, headers=headers["deleted"])
    shop.await_names()
    assert {
        (r.key or b"").decode(): [header for header in r.headers if header[0] in names]
        for r in shop.out.read()[4:]
    } == headers


def test_a_key_that_is_replaced_is_deleted_under_its_own_schema(rig: Rig) -> None:
    shop = Shop(rig)
    shop.job.update(inputs=[{"topic": shop.orders, "key_format": "avro"}])
    written = []
    for schema, key in [
        (record("Key", id="int"), {"id": 7}),
        (record("Key", id="int", shard=("int", 0)), {"id": 7, "shard": 0}),
    ]:
        framed = rig.registry.encode(rig.registry.register(f"{shop.orders.name}-key", schema), key)
        written.append((framed[5:], ("__key_schema_id", framed[:5])))
    for key, header in written:
        shop.orders.send({"customer": 1, "note": ""}, key=key, headers=[header], partition=0)
    rig.run(shop.job)
    old, new = written
    assert [(r.key, *r.headers[:-1], r.data is None) for r in shop.out.read()] == [
        (*old, False),
        (*old, True),
        (*new, False),
    ]


def test_a_row_stays_one_row_when_its_key_gets_a_new_schema(rig: Rig) -> None:
    shop = Shop(rig)
    inputs = [{"topic": shop.orders, "key_format": "avro"}]
    shop.job.update(inputs=inputs, output={"key": "$key.id"})
    fields: list[dict[str, Any]] = [{"name": "id", "type": "int"}]

    def send(key: dict[str, Any], note: str) -> None:
        schema = {"type": "record", "name": "Key", "fields": fields}
        framed = rig.registry.encode(rig.registry.register(f"{shop.orders.name}-key", schema), key)
        shop.orders.send({"customer": 1, "note": note}, key=framed, partition=0)

    send({"id": 7}, "old")
    service = rig.start(shop.job)
    shop.out.await_records(1)
    fields.append({"name": "shard", "type": "int", "default": 0})
    send({"id": 7, "shard": 0}, "new")
    shop.out.await_records(2)
    shop.customer(1, "one")
    shop.await_names(**{"7": "one"})
    service.stop()
    assert [row["note"] for row in shop.out.values()] == ["old", "new", "new"]
    assert "output key" not in service.stderr


def test_a_replica_that_lost_its_partitions_cannot_commit_rows(rig: Rig) -> None:
    shop = Shop(rig)
    shop.order("a", 1)
    zombie = rig.start(shop.job, "--set", "commit_interval=3s")
    shop.await_names(a=None)
    shop.customer(1, "stale")
    zombie.await_metric("avroweld_changes_rewritten_total", 1)
    zombie.freeze()
    shop.customer(1, "fresh")
    rig.start(shop.job)
    shop.await_names(a="fresh")
    zombie.thaw()
    wait_for(lambda: rig.assignments(shop.job) == [1, 1], "both replicas")
    shop.order("b", 1, partition=1)
    shop.await_names(a="fresh", b="fresh")
    assert shop.history()[-2:] == [("a", "fresh"), ("b", "fresh")]


def test_try_prints_each_change(rig: Rig) -> None:
    lines = {
        "orders.avsc": [ORDER],
        "customers.avsc": [CUSTOMER],
        "customers.jsonl": [{"$key": "1", "id": 1, "name": "one"}],
        "orders.jsonl": [
            *[{"$key": "a", "customer": 1, "note": ""}] * 2,
            {"$key": "never seen", "$value": None},
            {"$key": "a", "$value": None},
        ],
    }
    for name, values in lines.items():
        (rig.folder / name).write_text("\n".join(map(json.dumps, values)))
    side = {"topic": "customers", "fields": ["name"], "match": {"stream": "customer", "side": "id"}}
    job = rig.job([{"topic": "orders"}], {"topic": "out"}, sides=[side], enrich={"emit": "changes"})
    printed = list(map(json.loads, rig.command("try", job).stdout.splitlines()))
    assert printed == [{"customer": 1, "note": "", "name": "one"}, {"$key": "a", "$value": None}]


def test_a_key_that_leaves_its_partition_is_warned_of(rig: Rig) -> None:
    shop = Shop(rig)
    shop.order("a", 1)
    shop.order("a", 2, partition=1)
    assert "needs each key to stay in its partition" in rig.run(shop.job).stderr


def test_bad_records_get_one_dead_letter_and_leave_no_stale_row(rig: Rig) -> None:
    shop = Shop(rig, **{"max.message.bytes": 2000})
    shop.orders.delete()
    shop.orders.create(2, {"retention.ms": -1})
    shop.customer(1, "one")
    shop.order("a", 1)
    shop.order("b", 2)
    rig.run(shop.job)
    shop.customer(1, "x" * 3000)
    assert "the row of key `a`" in rig.run(shop.job, status=1).error

    letters = rig.topic("letters")
    shop.job.update(dead_letter={"topic": letters})
    shop.orders.send({"customer": 1, "note": ""}, partition=0)
    shop.orders.send(b"not avro", key="b", partition=0)
    rig.run(shop.job)
    reasons = {r.key: r.header("avroweld.reason") for r in letters.read()}
    assert reasons == {b"a": "too_large", None: "no_key", b"b": "framing"}
    assert shop.names() == {"b": None}
    restart_writes_nothing(rig, shop.job, shop.out, letters)

    service = rig.start(shop.job)
    shop.customer(1, "short again")
    shop.await_names(a="short again", b=None)
    shop.customer(1, "x" * 3000)
    shop.await_names(b=None)
    service.stop()
    assert "the row of key `a`" in (letters.read()[3].header("avroweld.error") or "")


def test_rows_that_only_the_broker_refuses_are_set_aside(rig: Rig) -> None:
    shop = Shop(rig, **{"max.message.bytes": 2000})
    letters = rig.topic("letters")
    shop.job.update(dead_letter={"topic": letters}, kafka={"compression.type": "lz4"})
    for number, key in enumerate("abcd"):
        shop.order(key, number % 2)
    service = rig.start(shop.job)
    shop.await_names(a=None, b=None, c=None, d=None)
    shop.customer(0, os.urandom(3000).hex())
    shop.customer(1, "one")
    shop.await_names(b="one", d="one")
    service.stop()
    assert sorted(r.key or b"" for r in letters.read()) == [b"a", b"c"]

    # Only the broker can tell the next process that they are still bad.
    assert "is left out of the output" in rig.run(shop.job).stderr
    assert len(letters.read()) == 2
    assert shop.names() == {"b": "one", "d": "one"}


def test_an_input_that_starts_at_latest_keeps_that_start(rig: Rig) -> None:
    shop = Shop(rig)
    shop.job.update(inputs=[{"topic": shop.orders, "start": "latest"}])
    shop.order("before", 1)
    rig.run(shop.job)
    shop.order("after", 1)
    rig.run(shop.job)
    shop.customer(1, "one")
    rig.run(shop.job)
    assert shop.history() == [("after", None), ("after", "one")]


def test_the_inputs_count_towards_max_state(rig: Rig) -> None:
    shop = Shop(rig)
    for number in range(300):
        shop.orders.enqueue({"customer": 1, "note": "x" * 1000}, key=str(number))
    rig.kafka.flush()
    small = rig.run(shop.job, "--set", "enrich.max_state=100KiB", status=1)
    assert "the inputs are held too" in small.error
    rig.run(shop.job)
    assert len(shop.out.read()) == 300


def test_rows_of_lost_partitions_make_room_for_those_gained(rig: Rig) -> None:
    """The second replica goes from partitions 3 to 5 to 2 and 3, and has room for three."""
    shop = Shop(rig)
    shop.orders.grow(6)
    shop.job.update(
        kafka={"partition.assignment.strategy": "range"}, enrich={"max_state": "920KiB"}
    )

    def start(name: str) -> Service:
        return rig.start(shop.job, "--set", f"kafka.group.instance.id={name}")

    _, second = start("a"), start("b")
    wait_for(lambda: rig.assignments(shop.job) == [3, 3], "two replicas")
    for number in range(1200):
        shop.orders.enqueue(
            {"customer": 1, "note": "x" * 1000}, key=str(number), partition=number % 6
        )
    rig.kafka.flush()
    shop.out.await_records(1200)
    second.await_metric("avroweld_changes_rows", 600)
    start("c")
    wait_for(lambda: second.metric("avroweld_changes_rows") == 400, "the second's new rows")
    shop.customer(1, "one")
    shop.await_names(**{str(number): "one" for number in range(1200)})
    assert len(shop.out.read()) == 2400


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("sides.0.as_of=event_time", "as_of: now"),
        ("sides.0.on_miss=dead_letter", "on_miss"),
        ("sides.0.wait=1s", "wait"),
        ("mode=append", "mode: append"),
        ("inputs.0.on_delete=drop", "on_delete"),
        ("output.on_filtered=drop", "on_filtered"),
    ],
)
def test_settings_that_cannot_keep_a_table_are_refused(rig: Rig, setting: str, named: str) -> None:
    inputs = [{"topic": "a", "unwrap": "debezium"}, {"topic": "b"}]
    sides = [{"topic": "side", "match": "key"}]
    job = rig.job(inputs, {"topic": "out"}, sides=sides, enrich={"emit": "changes"})
    error = rig.command("plan", job, "--set", setting, status=2).error
    assert named in error
    assert "`emit: changes`" in error


def test_one_side_row_that_very_many_rows_refer_to(rig: Rig) -> None:
    """FAN_OUT_ROWS=1000000 runs it at full size."""
    shop = Shop(rig)
    shop.job.update(replica="only", commit_interval="20ms", kafka={"max.poll.interval.ms": 6000})
    shop.customer(1, "before")
    order = rig.registry.encode(shop.orders.schema_id, {"customer": 1, "note": ""})
    for number in range(FAN_OUT):
        shop.orders.enqueue(order, key=str(number), partition=number % 2)
        if number % 50_000 == 0:
            rig.kafka.flush()
    rig.kafka.flush()
    relay = rig.relay()
    service = rig.start(shop.job, "--set", f"kafka.bootstrap.servers={relay.address}")
    service.await_metric("avroweld_records_written_total", FAN_OUT)
    loaded_mib = service.memory_mib()

    def committed() -> list[int]:
        assignment = service.status()["assignment"]
        return [each["committed"] for each in assignment if each["topic"] == shop.orders.name]

    # A slow link for results, so that the rows take long enough to be caught half way.
    relay.on_request = lambda request: time.sleep(len(request.body) * 0.1 / FAN_OUT)
    shop.customer(1, "after")
    service.await_metric("avroweld_records_written_total", FAN_OUT + 1)
    shop.order("bystander", 2)
    service.wait_for(lambda: sum(committed()) > FAN_OUT, "the bystander")
    peak_mib, status = service.memory_mib(), service.status()
    service.kill()
    assert status["changes"]["dirty_rows"] > 0
    assert status["progress"]["rebalances"] == 1
    assert peak_mib < loaded_mib + 32

    rig.run(shop.job)
    keys: dict[bytes | None, list[bytes | None]] = {}
    for written in shop.out.read():
        keys.setdefault(written.data, []).append(written.key)
    by_name = {rig.registry.decode(data)["name"]: each for data, each in keys.items() if data}
    assert sorted(by_name["after"]) == sorted(by_name["before"])
    assert (len(by_name["after"]), by_name[None]) == (FAN_OUT, [b"bystander"])
