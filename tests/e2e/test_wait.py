"""`wait`: a record that misses is held for a side that is late."""

import pytest

from harness import record

ORDER = record("Order", n="int", customer=(["null", "int"], None))
CUSTOMER = record("Customer", id="int", name="string")
HELD = "avroweld_enrich_held_records"
MATCH = {"stream": "customer", "side": "id"}


def topics(rig):
    return rig.topic("orders", ORDER, 2), rig.topic("customers", CUSTOMER), rig.topic("out")


def names(values):
    return [(value["n"], value["name"]) for value in values]


@pytest.mark.parametrize("as_of", ["now", "event_time"])
def test_only_the_partition_of_the_miss_waits_and_no_transaction_stays_open(rig, as_of):
    orders, customers, out = topics(rig)
    side = {"topic": customers, "fields": ["name"], "match": MATCH, "as_of": as_of, "wait": "1h"}
    at = {"timestamp": 1_700_000_000_000}
    customers.send({"id": 1, "name": "one"}, **at)
    job = rig.job([orders], out, sides=[side], commit_interval="5m")
    service = rig.start(job)
    orders.send({"n": 0, "customer": 1}, partition=1, **at)
    service.await_metric("avroweld_records_read_total", 1, topic=orders.name)

    rows = [(1, 1), (2, None), (3, 2), (4, 1)]
    orders.send_all(({"n": n, "customer": who} for n, who in rows), partition=0, **at)
    assert sorted(names(out.await_values(3))) == [(0, "one"), (1, "one"), (2, None)]
    service.await_metric(HELD, 2)
    assert service.status()["inputs"][1]["side"]["held_records"] == 2
    orders.send({"n": 5, "customer": 1}, partition=1, **at)
    service.await_metric("avroweld_enrich_hits_total", 3)

    customers.send({"id": 2, "name": "two"}, **at)
    service.await_metric("avroweld_enrich_hits_total", 5)
    service.wait_for(lambda: service.metric(HELD) == 0, "no held record")
    assert service.metric("avroweld_enrich_misses_total") == 1
    service.stop()
    assert names(out.values())[3:] == [(5, "one"), (3, "two"), (4, "one")]


def test_a_backlog_of_misses_waits_once_and_a_later_miss_again(rig):
    orders, customers, out = topics(rig)
    dead = rig.topic("dead")
    side = {"topic": customers, "match": MATCH, "wait": "3s", "on_miss": "dead_letter"}
    orders.send_all(({"n": n, "customer": n} for n in range(500)), partition=0)
    service = rig.start(rig.job([orders], out, sides=[side], dead_letter={"topic": dead}))
    assert len(dead.await_records(500)) == 500
    orders.send({"n": 500, "customer": 500}, partition=0)
    service.await_metric(HELD, 1)
    assert dead.await_records(501)[-1].header("avroweld.reason") == "no_match"


def test_a_stop_leaves_a_held_record_for_the_next_start(rig):
    orders, customers, out = topics(rig)
    job = rig.job([orders], out, sides=[{"topic": customers, "match": MATCH, "wait": "1h"}])
    orders.send({"n": 1, "customer": 1})
    service = rig.start(job)
    service.await_metric(HELD, 1)
    service.stop()
    customers.send({"id": 1, "name": "one"})
    rig.run(job)
    assert names(out.values()) == [(1, "one")]
