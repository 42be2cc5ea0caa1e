"""`avroweld plan`: what it shows, what it exits with, and that it writes nothing."""

import json
import re
import select
import socket

import pytest

from harness import record
from harness.proxy import down, refusal
from harness.web import Answer


@pytest.fixture
def topics(rig):
    ship = record("Ship", zip="int")
    web = rig.topic("web", record("Web", id="long", total="double", ship=ship, userId="string"))
    ship = record("Ship", zip="string")
    store = rig.topic("store", record("Store", id="int", sum="double", ship=ship, userid="string"))
    return web, store, rig.topic("out")


def plan_json(rig, job, *arguments, status=0):
    return json.loads(rig.command("plan", job, "--json", *arguments, status=status).stdout)


def rows(text):
    return [re.split(r" {2,}", line.strip()) for line in text.splitlines()]


def test_the_table_shows_each_field_against_each_input(rig, topics):
    web, store, out = topics
    inputs = [web, {"topic": store, "rename": {"sum": "total"}, "cast": {"id": "long"}}]
    text = rig.command("plan", rig.job(inputs, out)).stdout

    assert rows(text)[2:9] == [
        ["FIELD", "OUTPUT", web.name, store.name],
        ["id", "long", "long", "int (cast)"],
        ["total", "double", "double", "sum: double"],
        ["ship", "record", "record", "record"],
        ["ship.zip", "string", "int (text)", "string"],
        ["userId", "string?", "string", "-"],
        ["userid", "string?", "-", "string"],
    ]
    assert f"Subject {out.subject} has no schema yet" in text
    assert re.search(r"Warnings\n.*differ only by case", text)
    assert ["commit_interval", "100ms"] in rows(text)
    assert ["inputs.1.rename.sum", "total"] in rows(text)


def test_ten_inputs_fit_120_columns_and_nothing_is_cut(rig):
    names = [f"{rig.prefix}warehouse.public.orders_{n}" for n in range(10)]
    for n, name in enumerate(names):
        schema = record("R", id="long" if n else "string", **{f"only_in_{n}": "int"})
        rig.registry.register(f"{name}-value", schema)
    job = rig.job([{"topic": name} for name in names], {"topic": rig.prefix + "out"})
    text = rig.command("plan", job).stdout
    assert max(map(len, text.splitlines())) <= 120
    headings = [row[2:] for row in rows(text) if row[0] == "FIELD"]
    assert headings == [names[n : n + 2] for n in range(0, 10, 2)]
    assert [row for row in rows(text) if row[0] == "only_in_9"] == [
        ["only_in_9", "int?", "-", "-"],
        ["only_in_9", "int?", "-", "int"],
    ]


def test_it_writes_nothing_and_needs_no_broker(rig, topics):
    web, store, out = topics
    out.register(record("Web", id="long"))
    proxy = rig.proxy()
    with socket.create_server(("127.0.0.1", 0)) as broker:
        address = f"127.0.0.1:{broker.getsockname()[1]}"
        job = rig.job(
            [web, store],
            out,
            registry={"url": proxy.url},
            kafka={"bootstrap.servers": address},
            schema={"on_conflict": "widen"},
        )
        schema = json.loads(rig.command("plan", job, "--schema").stdout)
        assert select.select([broker], [], [], 0)[0] == []
        assert plan_json(rig, job)["value"]["schema"] == schema
    writes = [request.path for request in proxy.requests if request.method != "GET"]
    assert writes
    assert all(path.startswith("/compatibility/") for path in writes)
    assert rig.registry.versions(out.subject) == [1]


def test_the_verdict_follows_the_published_schema(rig):
    web, out = rig.topic("web", record("Web", id="int")), rig.topic("out")
    job = rig.job([web], out)
    first = plan_json(rig, job)["value"]
    assert (first["verdict"], first["published_version"]) == ("new", None)

    web.send({"id": 1})
    rig.run(job)
    assert out.schema() == first["schema"]
    assert plan_json(rig, job)["value"]["verdict"] == "unchanged"

    web.register(record("Web", id="int", note=("string", "")))
    grown = plan_json(rig, job)["value"]
    assert (grown["verdict"], grown["published_version"]) == ("accepted", 1)
    assert [(change["kind"], change["path"]) for change in grown["changes"]] == [("added", "note")]

    other = rig.topic("other", record("Other", id="string"))
    added = ("--set", f"inputs.1.topic={other.name}")
    refused = plan_json(rig, job, *added, status=3)
    assert (refused["ok"], refused["value"]["verdict"]) == (False, "refused")
    assert "`id`" in refused["errors"][0]
    shown = rig.command("plan", job, *added, status=3)
    assert re.search(r"REFUSES this schema.\n  - `id` changes from int to string", shown.stdout)
    assert rig.registry.versions(out.subject) == [1]


def test_avro_keys_get_a_plan_of_their_own(rig, topics):
    web, store, out = topics
    rig.registry.register(f"{web.name}-key", record("WebKey", id="long"))
    rig.registry.register(f"{store.name}-key", record("StoreKey", id="int"))
    job = rig.job([web, store], out, schema={"on_conflict": "widen"})

    as_bytes = plan_json(rig, job)
    assert as_bytes["key"] is None
    assert any("keys: avro" in warning["message"] for warning in as_bytes["warnings"])
    key = plan_json(rig, job, "--set", "keys=avro")["key"]
    assert key["subject"] == f"{out.name}-key"
    assert [(field["path"], field["type"]) for field in key["fields"]] == [("id", "long")]
    assert "Output key WebKey" in rig.command("plan", job, "--set", "keys=avro").stdout


@pytest.mark.parametrize(
    ("setting", "status", "says"),
    [
        ("schema.on_conflict=fail", 3, "`id`"),
        ("inputs.0.topic=no.such.topic", 3, "no.such.topic-value"),
        ("inputs.0.drop.0=crad", 2, "crad"),
        ("mode=append", 3, "layout: merge"),
    ],
)
def test_a_failure_has_its_status_in_every_form(rig, topics, setting, status, says):
    job = rig.job(topics[:2], topics[2])
    assert says in rig.command("plan", job, "--set", setting, status=status).stderr
    assert rig.command("plan", job, "--schema", "--set", setting, status=status).stdout == ""
    plan = plan_json(rig, job, "--set", setting, status=status)
    assert not plan["ok"]
    assert says in plan["errors"][0]


@pytest.mark.parametrize("fault", [down, lambda _: refusal(401)], ids=["down", "denied"])
def test_an_unusable_registry_exits_1(rig, topics, fault):
    proxy = rig.proxy()
    proxy.fault = fault
    job = rig.job(topics[:2], topics[2], registry={"url": proxy.url})
    assert plan_json(rig, job, status=1)["value"] is None


def test_an_enrichment_shows_where_each_field_comes_from(rig):
    orders = rig.topic("orders", record("Order", id="long", customer="int"))
    customers = rig.topic("customers", record("Customer", id="int"))
    side = {"topic": customers, "match": {"stream": "customer", "side": "id"}}
    job = rig.job([orders, side], rig.topic("out"), mode="enrich")
    assert rows(rig.command("plan", job).stdout)[3:6] == [
        ["id", "long", "long", "-"],
        ["customer", "int", "int", "-"],
        ["id_0", "int?", "-", "id: int"],
    ]
    wrong = rig.command("plan", job, "--set", "inputs.1.match.side=idd", status=2)
    assert "idd" in wrong.stderr


def test_an_append_shows_offsets_and_counts(rig):
    schema = record("Order", id="long")
    head, tail = rig.topic("head", schema, partitions=2), rig.topic("tail", schema)
    head.send(*({"id": n} for n in range(5)), partition=0)
    head.send({"id": 5}, partition=1)
    tail.send({"id": 6}, {"id": 7})
    inputs = [{"topic": head, "start": {0: 1, 1: 0}, "until": {0: 4, 1: 1}}, tail]
    job = rig.job(inputs, rig.topic("out"), mode="append")

    text = rig.command("plan", job).stdout
    assert "if the job started now" in text
    assert [head.name, "0", "1", "4", "1", "3"] in rows(text)
    assert [head.name, "all", "4"] in rows(text)
    assert [tail.name, "0", "0", "-", "0", "2"] in rows(text)
    assert max(rig.committed(job, head)) < 0

    rig.run(job)
    tail.register(record("Order", id="long", note=("string", "")))
    assert plan_json(rig, job)["boundaries"]["stored"]


def pattern(rig, expression, **settings):
    return {"pattern": re.escape(rig.prefix) + expression, **settings}


def test_a_pattern_s_topics_come_from_the_broker(rig):
    second = rig.topic("shop2", record("R", id="long", till="int"))
    first = rig.topic("shop1", record("R", id="long"))
    waited_for, out = rig.topic("shop3"), rig.topic("shop9", record("R", id="long"))
    rig.topic("shop1.old", record("R", old="int"))
    rig.registry.register(f"{rig.prefix}shop4-value", record("R", deleted="int"))
    job = rig.job([pattern(rig, "shop[0-9]")], out, merge={"order": "time"})

    plan = plan_json(rig, job)
    assert plan["value"]["inputs"] == [first.name, second.name]
    assert plan["patterns"][0]["topics"] == [first.name, second.name, waited_for.name]
    assert any(waited_for.name in warning["message"] for warning in plan["warnings"])
    text = rig.command("plan", job).stdout
    assert f"shop[0-9]`: {first.name}, {second.name}, {waited_for.name}\n" in text
    assert "Order: by Kafka timestamp" in text

    job.update(inputs=[{"topic": first}, pattern(rig, "shop1")])
    assert "inputs.1: the pattern" in rig.command("plan", job, status=1).error


def listing(rig, subjects):
    """The registry with this list of subjects, as its own holds those of every test so far."""
    proxy = rig.proxy()
    answer = Answer(200, json.dumps(subjects).encode(), {})
    proxy.fault = lambda request: answer if request.path == "/subjects" else None
    return {"url": proxy.url}


def test_with_no_broker_a_pattern_s_topics_come_from_the_subjects(rig):
    fields = {"b": "b", "a": "a", "shared": "c", "x1": "never"}
    subjects = [f"{rig.prefix}{name}-value" for name in fields]
    for subject, field in zip(subjects, fields.values(), strict=True):
        rig.registry.register(subject, record("R", **{field: "int"}))
    inputs = [pattern(rig, "x.", subjects=[subjects[2]]), pattern(rig, "(a|b|x1)")]
    with socket.create_server(("127.0.0.1", 0)) as broker:
        kafka = {"bootstrap.servers": f"127.0.0.1:{broker.getsockname()[1]}"}
        job = rig.job(
            inputs, {"topic": rig.prefix + "out"}, kafka=kafka, registry=listing(rig, subjects)
        )
        schema = json.loads(rig.command("plan", job, "--schema").stdout)
        assert [field["name"] for field in schema["fields"]] == ["c", "a", "b"]
        job.update(inputs=[pattern(rig, "none")])
        assert "matches no topic" in rig.command("plan", job, "--schema", status=1).error
        assert select.select([broker], [], [], 0)[0] == []


def test_a_list_of_subjects_that_may_be_cut_is_not_trusted(rig):
    listed, _ = (rig.topic(name, record("R", **{name: "int"})) for name in "ab")
    subjects = [listed.subject, *(f"other{n}-value" for n in range(999))]
    job = rig.job(
        [pattern(rig, "[ab]")], {"topic": rig.prefix + "out"}, registry=listing(rig, subjects)
    )
    shown = rig.command("plan", job, "--schema")
    assert [field["name"] for field in json.loads(shown.stdout)["fields"]] == ["a", "b"]
    assert "asking the broker" in shown.stderr
