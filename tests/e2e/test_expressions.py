"""`where`, `compute` and `match` in jobs. tests/expressions has the language itself."""

import json
import re

import pytest

from harness import record
from harness.change_events import PLACEHOLDER, envelope, event
from harness.schemas import field_types

SHIP = record("Ship", city="string", zip="int")
ORDER = record("Order", id="int", email="string", ship=(["null", SHIP], None))
ORDERS = [
    {"id": 1, "email": "A@x", "ship": {"city": "Bern", "zip": 3000}},
    {"id": 2, "email": "B@x", "ship": None},
]
PERSON = record("Person", id="int", name="string")
PEOPLE = [{"id": 1, "name": "ann"}, {"id": 3, "name": "cy"}]


def renamed(schema, name, alias):
    fields = [f | {"aliases": [alias]} if f["name"] == name else f for f in schema["fields"]]
    return schema | {"fields": fields}


@pytest.fixture
def attempt(rig):
    """Runs `try` on the topics `orders` and `people`, and on any other files."""

    def run(settings, files=(), status=0):
        everything = {"orders.avsc": ORDER, "orders.jsonl": ORDERS}
        everything |= {"people.avsc": PERSON, "people.jsonl": PEOPLE} | dict(files)
        for name, content in everything.items():
            items = content if isinstance(content, list) else [content]
            (rig.folder / name).write_text("".join(json.dumps(item) + "\n" for item in items))
        job = {"name": "trial", "mode": "merge", "inputs": [{"topic": "orders"}]} | settings
        job["output"] = {"topic": "out"} | job.get("output", {})
        (rig.folder / "trial.yaml").write_text(json.dumps(job))
        tried = rig.command("try", rig.folder / "trial.yaml", status=status)
        return tried.error if status else [json.loads(line) for line in tried.stdout.splitlines()]

    return run


def test_compute_sees_the_fields_before_the_selection(attempt):
    orders = {
        "topic": "orders",
        "fields": ["id", "email", "to"],
        "rename": {"email": "mail"},
        "cast": {"id": "string"},
        "compute": {"mail": "lower(email)", "to": "ship", "email": "id + 1"},
    }
    assert attempt({"inputs": [orders]}) == [
        {"id": "1", "mail": "a@x", "to": {"city": "Bern", "zip": 3000}, "email": 2},
        {"id": "2", "mail": "b@x", "to": None, "email": 3},
    ]


def test_names_follow_aliases_and_defaults_and_a_masked_field_does_not_escape(attempt):
    files = {
        "a.v1.avsc": record("Row", email="string"),
        "a.v2.avsc": renamed(
            record("Row", tier=("string", "basic"), mail="string"), "mail", "email"
        ),
        "a.jsonl": [{"email": "ab", "$schema": "a.v1.avsc"}, {"mail": "abc", "tier": "gold"}],
    }
    masked = {"topic": "a", "compute": {"email": "tier || length(email)"}}
    assert attempt({"inputs": [masked]}, files) == [
        {"email": "basic2", "tier": "basic"},
        {"email": "gold3", "tier": "gold"},
    ]


@pytest.mark.parametrize(("schema", "value"), [("bytes", "YWI="), ("string", "ab")])
def test_a_value_that_is_no_record_is_the_field_value(attempt, schema, value):
    files = {"a.avsc": schema, "a.jsonl": [value]}
    job = {"inputs": [{"topic": "a", "compute": {"sum": "left(md5(value), 4)"}}]}
    job["output"] = {"where": "value IS NOT NULL"}
    assert attempt(job, files) == [{"value": value, "sum": "187e"}]


def test_a_name_need_be_in_only_one_topic_of_a_pattern(attempt):
    both = {"pattern": "orders|people", "fields": ["id"], "where": "name IS DISTINCT FROM 'cy'"}
    both["compute"] = {"who": "coalesce(name, email)"}
    assert attempt({"inputs": [both]}) == [
        {"id": 1, "who": "A@x"},
        {"id": 2, "who": "B@x"},
        {"id": 1, "who": "ann"},
    ]


def test_the_output_s_expressions_read_the_whole_row(attempt):
    side = {"topic": "people", "match": {"stream": "id", "side": "id"}, "into": "who"}
    side["compute"] = {"loud": "upper(name)"}
    output = {
        "source_field": "origin",
        "where": "origin = 'orders'",
        "compute": {"id": "id * 10", "email": "who.loud || id", "person": "who", "n": "ship.zip"},
        "drop": ["who", "ship", "person.id", "origin"],
    }
    assert attempt({"sides": [side], "output": output}) == [
        {"id": 10, "email": "ANN1", "person": {"name": "ann", "loud": "ANN"}, "n": 3000},
        {"id": 20, "email": None, "person": None, "n": None},
    ]


def test_an_expression_reads_a_collected_array(attempt):
    people = [{"$key": "a", "id": 1, "name": "ann"}, {"$key": "b", "id": 1, "name": "bo"}]
    side = {"topic": "people", "match": {"stream": "id", "side": "id"}, "into": "all"}
    side |= {"collect": True, "compute": {"name": "upper(name)"}}
    output = {"compute": {"n": "cardinality(all)", "last": "all[2].name"}}
    output["drop"] = ["all", "ship", "email"]
    assert attempt({"sides": [side], "output": output}, {"people.jsonl": people}) == [
        {"id": 1, "n": 2, "last": "BO"},
        {"id": 2, "n": 0, "last": None},
    ]


@pytest.mark.parametrize(
    ("match", "names"),
    [
        ({"stream": "id + 1", "side": "id"}, [None, "cy"]),
        ({"stream": "id", "side": "id - 1"}, [None, "cy"]),
        (
            {"stream": ["id", "lower(left(email, 1))"], "side": ["id", "left(name, 1)"]},
            ["ann", None],
        ),
        ({"stream": "ship.zip / 1000", "side": "CAST(id AS string)"}, ["cy", None]),
        ({"stream": "nullif(id, id)", "side": "nullif(id, id)"}, [None, None]),
        ({"stream": "$offset", "side": "$offset"}, ["ann", "cy"]),
    ],
)
@pytest.mark.parametrize("place", ["sides", "inputs"])
def test_each_half_of_a_match_is_any_expression(attempt, place, match, names):
    orders = {"topic": "orders", "compute": {"x": "'pad'"}}
    side = {"topic": "people", "fields": ["name"], "match": match, "compute": {"y": "'pad'"}}
    job = {"mode": "enrich", "inputs": [orders]}
    job[place] = [*job.get(place, []), side]
    assert [row["name"] for row in attempt(job)] == names


def test_a_match_reads_a_computed_field_of_the_row_but_not_what_replaces_it_later(attempt):
    job = {
        "inputs": [{"topic": "orders", "fields": ["id"], "compute": {"next": "id + 1"}}],
        "sides": [
            {"topic": "people", "fields": ["name"], "match": {"stream": "next", "side": "id"}}
        ],
        "output": {"compute": {"next": "'gone'"}},
    }
    assert attempt(job) == [
        {"id": 1, "next": "gone", "name": None},
        {"id": 2, "next": "gone", "name": "cy"},
    ]


@pytest.mark.parametrize(
    ("settings", "parts"),
    [
        ({"output": {"where": "id"}}, ["output.where", "boolean"]),
        ({"output": {"compute": {"a": "1", "b": "a"}}}, ["output.compute.b", "unknown name `a`"]),
        ({"output": {"compute": {"a": "1"}, "where": "a = 1"}}, ["unknown name `a`"]),
        ({"output": {"compute": {"n": "1"}, "where": "n = 1"}}, ["only output.key sees"]),
        ({"output": {"compute": {"shop": "eu"}}}, ["unknown name `eu`", "write \"'eu'\""]),
        (
            {"inputs": [{"topic": "orders", "rename": {"id": "no"}, "where": "no > 0"}]},
            ["inputs.0.rename comes after", "write `id`"],
        ),
        (
            {"inputs": [{"topic": "orders", "compute": {"no": "id"}, "where": "no > 0"}]},
            ["does not see the results of inputs.0.compute"],
        ),
        ({"output": {"where": "ship.cty = 'x'"}}, ["did you mean", "city"]),
        ({"output": {"where": "id.x = 1"}}, ["field in a value of type int"]),
        ({"output": {"where": "$op = 'd'"}}, ["unwrap"]),
        ({"output": {"where": "email = $vars.slat"}, "vars": {"salt": "x"}}, ["salt"]),
        ({"output": {"compute": {"a": "1"}, "drop": ["b"]}}, ["output.drop names `b`"]),
        ({"inputs": [{"topic": "orders", "where": "id >"}]}, ["trial.yaml:1", "inputs.0.where"]),
        (
            {"sides": [{"topic": "people", "match": {"stream": "upper(name)", "side": "name"}}]},
            ["sides.0.match.stream", "this side or a later one"],
        ),
    ],
)
def test_a_wrong_expression_is_refused(attempt, settings, parts):
    error = attempt(settings, status=2)
    assert all(part in error for part in parts), error


def test_a_filtered_record_is_counted_and_still_bad_if_malformed(rig):
    a = rig.topic("a", record("Row", n="int", s="string"))
    whole = rig.registry.encode(a.schema_id, {"n": 1, "s": "xy"})
    failing = rig.registry.encode(a.schema_id, {"n": 0, "s": "xy"})
    kept = rig.registry.encode(a.schema_id, {"n": 2, "s": "7"})
    a.send(whole, whole[:-1], whole + b"\0", failing, failing[:-1], kept + b"\0", kept[:-1])
    a.send({"n": 3, "s": "8"}, kept)
    out, dead = rig.topic("out"), rig.topic("dead")
    entry = {"topic": a, "where": "6 / n < 6", "cast": {"s": "int"}, "compute": {"m": "n"}}
    job = rig.job([entry], {"topic": out, "where": "s < 8"}, dead_letter={"topic": dead})
    service = rig.start(job)
    assert out.await_values(1) == [{"n": 2, "s": 7, "m": 2}]
    reasons = [letter.header("avroweld.reason") for letter in dead.await_records(6)]
    assert reasons == ["malformed"] * 2 + ["expression"] + ["malformed"] * 3
    service.await_metric("avroweld_records_filtered_total", 2, topic=a.name)
    assert [entry["records_filtered"] for entry in service.status()["inputs"]] == [2]


def test_what_is_removed_gives_a_tombstone_if_it_has_a_key(rig):
    a, people = rig.topic("a", record("Row", n="int")), rig.topic("people", PERSON)
    people.send(*PEOPLE)
    for n in range(4):
        a.send({"n": n}, key=str(n))
        a.send({"n": n})
    side = {"topic": people, "fields": ["name"], "match": {"stream": "n", "side": "id"}}
    out = rig.topic("out")
    output = {"topic": out, "where": "name <> 'cy'", "on_filtered": "tombstone"}
    rig.run(rig.job([{"topic": a, "where": "n > 0"}], output, sides=[side | {"on_miss": "drop"}]))
    ann = {"n": 1, "name": "ann"}
    assert [(item.key, item.value) for item in out.read()] == [
        (b"0", None),
        (b"1", ann),
        (None, ann),
        (b"2", None),
        (b"3", None),
    ]


def test_a_filtered_record_with_no_key_does_not_end_a_signal(attempt):
    side = {"topic": "people", "fields": ["name"], "where": "id = 1", "as_of": "now"}
    assert [row["name"] for row in attempt({"sides": [side]})] == ["ann", "ann"]


def test_a_schema_that_breaks_an_expression_exits_3_and_then_2(rig):
    a, out = rig.topic("a", record("Row", n="int")), rig.topic("out")
    a.send({"n": 2})
    job = rig.job([{"topic": a, "where": "n > 1"}], out)
    service = rig.start(job)
    out.await_records(1)
    rig.registry.set_level(f"{a.name}-value", "NONE")
    a.register(record("Row", n="string"))
    a.send({"n": "3"})
    service.wait(3)
    assert "inputs.0.where" in service.error
    rig.run(job, status=2)
    assert out.values() == [{"n": 2}]


@pytest.mark.parametrize("as_of", ["now", "event_time"])
def test_a_side_is_read_again_when_its_computed_types_change(rig, as_of):
    a, out = rig.topic("a", record("Row", n="int")), rig.topic("out")
    rates = rig.topic("rates", record("Rate", id="int", rate="int"))
    rates.send({"id": 1, "rate": 5}, key="1")
    a.send({"n": 1})
    side = {"topic": rates, "fields": ["id"], "compute": {"half": "rate / 2"}, "as_of": as_of}
    job = rig.job([a], out, sides=[side | {"match": {"stream": "n", "side": "id"}}])
    rig.start(job)
    out.await_records(1)
    rig.registry.set_level(f"{out.name}-value", "NONE")
    rates.register(record("Rate", id="int", rate="double"))
    rates.send({"id": 2, "rate": 7.0}, key="2")
    a.send({"n": 2}, {"n": 1})
    assert [float(value["half"]) for value in out.await_values(3)] == [2, 3.5, 2.5]


@pytest.mark.parametrize("mode", ["merge", "enrich"])
def test_a_restart_registers_nothing_and_a_new_computed_field_is_nullable(rig, mode):
    orders, people, out = rig.topic("orders", ORDER), rig.topic("people", PERSON), rig.topic("out")
    orders.send(*ORDERS)
    people.send(*PEOPLE)
    entry = {"topic": orders, "fields": ["id", "email"], "rename": {"id": "n"}}
    entry["compute"] = {"email": "md5(email)", "id": "-id", "to": "ship"}
    side = {"topic": people, "match": {"stream": "n + 0", "side": "id"}, "on_miss": "drop"}
    computed = {"name": "length(name)", "id_0": "'x' || id_0", "city": "to.city", "tmp": "1"}
    output = {"topic": out, "compute": computed, "drop": ["tmp"]}
    job = rig.job([entry], output, sides=[side], mode=mode)
    rig.run(job)
    first = field_types(out.schema())
    assert list(first) == ["n", "email", "id", "to", "id_0", "name", "city"]
    assert (first["name"], first["id_0"]) == ("int", "string")
    assert "nothing would change" in rig.command("plan", job).stdout

    job.update(output={"compute": computed | {"more": "n + 1"}})
    orders.send(ORDERS[0])
    rig.run(job)
    assert field_types(out.schema()) == first | {"more": ["null", "long"]}
    assert [(value["name"], value.get("more")) for value in out.values()] == [(3, None), (3, 2)]
    assert "nothing would change" in rig.command("plan", job).stdout

    job.update(output={"compute": computed | {"name": "name"}}, schema={"on_conflict": "fail"})
    assert "string in output.compute" in rig.command("plan", job, status=3).error


def test_an_identical_layout_counts_the_computed_fields(attempt):
    orders = {"topic": "orders", "fields": ["id"], "compute": {"name": "email"}}
    job = {"mode": "append", "inputs": [orders, {"topic": "people"}]}
    assert [row["name"] for row in attempt(job)] == ["A@x", "B@x", "ann", "cy"]
    orders["compute"] = {"name": "id"}
    assert "layouts differ at position 2" in attempt(job, status=3)


def test_plan_and_status_show_the_expressions_but_no_var(rig):
    entry = {"topic": rig.topic("orders", ORDER), "where": "id > 0", "drop": ["email"]}
    entry["compute"] = {"email": "sha256($vars.salt || email)"}
    output = {"topic": rig.topic("out"), "compute": {"zip": "ship.zip + 1"}}
    job = rig.job([entry], output, vars={"salt": "s3cret-salt"})
    expected = [
        {"setting": "inputs.0.where", "text": "id > 0"},
        {"setting": "inputs.0.compute.email", "text": entry["compute"]["email"]}
        | {"field": "email", "type": "string"},
        {"setting": "output.compute.zip", "text": "ship.zip + 1", "field": "zip", "type": "long?"},
    ]
    text, as_json = rig.command("plan", job).stdout, rig.command("plan", job, "--json").stdout
    rows = [re.split(r" {2,}", line.strip()) for line in text.splitlines()]
    for item in expected:
        assert [item["setting"], item.get("type", "condition"), item["text"]] in rows
    assert ["email", "string", "string (compute)"] in rows
    assert json.loads(as_json)["value"]["expressions"] == expected
    assert json.loads(as_json)["warnings"] == []
    service = rig.start(job)
    service.await_ready()
    status = service.wait_for(lambda: service.status()["plan"], "the plan")
    assert status["expressions"] == expected
    assert "s3cret" not in text + as_json + service.get("/status").text + service.stderr


def versions_of_x(old_type, old_value, new_type, new_value):
    return {
        "a.v1.avsc": record("Row", id="int", x=old_type),
        "a.v2.avsc": record("Row", id="int", x=new_type),
        "a.jsonl": [{"id": 1, "x": old_value, "$schema": "a.v1.avsc"}, {"id": 2, "x": new_value}],
    }


def decimal(precision, scale):
    return {"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale}


def timestamp(unit):
    return {"type": "long", "logicalType": f"timestamp-{unit}"}


GROWN_DECIMAL = versions_of_x(decimal(10, 2), "12.34", decimal(12, 4), "8.5000")
FINER_TIME = versions_of_x(timestamp("millis"), 1000, timestamp("micros"), 1000001)


@pytest.mark.parametrize(
    ("files", "expression", "results"),
    [
        (GROWN_DECIMAL, "x > '9'", [True, False]),
        (GROWN_DECIMAL, "x IN (8.5)", [False, True]),
        (GROWN_DECIMAL, "round(coalesce(x, 0) * 2, 1)", ["24.7", "17.0"]),
        (GROWN_DECIMAL, "x || ''", ["12.34", "8.5000"]),
        (FINER_TIME, "x > '1970-01-01T00:00:01Z'", [False, True]),
        (FINER_TIME, "x <= '1970-01-01T01:00:01+01:00'", [True, False]),
    ],
)
def test_a_column_that_grew_is_still_compared_by_value(attempt, files, expression, results):
    job = {"inputs": [{"topic": "a", "compute": {"early": expression, "text": "x"}}]}
    job["output"] = {"compute": {"late": expression}}
    rows = attempt(job, files)
    assert [row["early"] for row in rows] == [row["late"] for row in rows] == results
    assert all(row["text"] == row["x"] for row in rows)


def array(item):
    return {"type": "array", "items": item}


def in_items(files, name):
    """The same, with each record as the one item of the field `name`."""
    wrapped = {f: record("Outer", **{name: array(files[f])}) for f in ("a.v1.avsc", "a.v2.avsc")}
    wrapped["a.jsonl"] = [
        {name: [{"id": line["id"], "x": line["x"]}], "$schema": line.get("$schema")}
        for line in files["a.jsonl"]
    ]
    return wrapped


@pytest.mark.parametrize(
    ("files", "expression", "results"),
    [
        (GROWN_DECIMAL, "all[1].x > '9'", [True, False]),
        (GROWN_DECIMAL, "(all[1]).x * 2", ["24.6800", "17.0000"]),
        (GROWN_DECIMAL, "all[1].x || '/' || all[1].id", ["12.34/1", "8.5000/2"]),
        (FINER_TIME, "all[1].x > '1970-01-01T00:00:01Z'", [False, True]),
    ],
)
def test_an_item_s_field_that_grew_is_still_compared_by_value(attempt, files, expression, results):
    job = {"inputs": [{"topic": "a", "compute": {"early": expression}}]}
    job["output"] = {"compute": {"late": expression}}
    rows = attempt(job, in_items(files, "all"))
    assert [row["early"] for row in rows] == [row["late"] for row in rows] == results


def test_a_map_s_entry_that_grew_is_still_compared_by_value(attempt):
    old, new = ({"type": "map", "values": decimal(9, scale)} for scale in (2, 4))
    files = versions_of_x(old, {"eur": "12.34"}, new, {"eur": "8.5000"})
    rows = attempt({"inputs": [{"topic": "a", "where": "x['eur'] > 9"}]}, files)
    assert rows == [{"id": 1, "x": {"eur": "12.34"}}]


def test_an_item_s_field_that_conflicts_is_compared_with_a_warning(rig, attempt):
    files = in_items(versions_of_x("int", 10, "string", "9"), "all")
    assert len(attempt({"inputs": [{"topic": "a", "where": "all[1].x > '5'"}]}, files)) == 1
    assert "takes `all[1].x` as text" in rig.command("try", rig.folder / "trial.yaml").stderr


def test_names_in_items_follow_aliases_and_defaults(attempt):
    old = record("Item", qty="int")
    new = renamed(record("Item", count="int", unit=("string", "pcs")), "count", "qty")
    files = versions_of_x(
        array(array(old)), [[{"qty": 3}]], array(array(new)), [[{"count": 4, "unit": "kg"}]]
    )
    text = "concat(x[1][1].qty, x[1][1].count, x[1][1].unit, x[2][1].qty)"
    job = {"inputs": [{"topic": "a", "compute": {"early": text}}]}
    job["output"] = {"compute": {"late": text}}
    rows = attempt(job, files)
    assert [row["early"] for row in rows] == [row["late"] for row in rows] == ["33pcs", "44kg"]
    job["output"] = {"where": "x[1][1].unti = 'kg'"}
    assert "did you mean `unit`" in attempt(job, files, 2)


def test_names_and_symbols_in_items_are_spelled_as_they_are_written(attempt):
    size = {"type": "enum", "name": "Size", "symbols": ["x-large"]}
    files = {"a.avsc": record("A", x=array(record("Item", **{"t-shirt": size})))}
    files["a.jsonl"] = [{"x": [{"t-shirt": "x-large"}]}]
    job = {"inputs": [{"topic": "a", "where": "x[1].\"t-shirt\" = 'x-large'"}]}
    assert attempt(job, files) == [{"x": [{"t_shirt": "x_large"}]}]


def test_expressions_see_what_output_drop_takes_from_collected_items(attempt):
    people = [{"$key": "a", "id": 1, "name": "ann"}, {"$key": "b", "id": 1, "name": "bo"}]
    by_id = {"topic": "people", "match": {"stream": "id", "side": "id"}}
    by_name = {"topic": "people", "match": {"stream": "all[2].name", "side": "name"}}
    compute = {"n": "cardinality(all)", "first": "all[1].name", "text": "CAST(all AS string)"}
    job = {
        "inputs": [{"topic": "orders", "fields": ["id"]}],
        "sides": [by_id | {"into": "all", "collect": True}, by_name | {"fields": ["name"]}],
        "output": {"compute": compute, "drop": ["all.name"]},
    }
    text = '[{"id":1,"name":"ann"},{"id":1,"name":"bo"}]'
    assert attempt(job, {"people.jsonl": people}) == [
        {"id": 1, "all": [{"id": 1}] * 2, "name": "bo", "n": 2, "first": "ann", "text": text},
        {"id": 2, "all": [], "name": None, "n": 0, "first": None, "text": "[]"},
    ]


def test_a_collected_column_that_grew_is_still_compared_by_value(attempt):
    files = GROWN_DECIMAL | {"a.jsonl": [r | {"$key": r["id"]} for r in GROWN_DECIMAL["a.jsonl"]]}
    side = {"topic": "a", "match": {"stream": "id", "side": "id"}, "into": "all", "collect": True}
    rows = attempt({"sides": [side], "output": {"where": "all[1].x > 9"}}, files)
    assert [row["all"] for row in rows] == [[{"id": 1, "x": "12.34"}]]


def test_an_expression_says_that_its_string_is_a_conflict(rig, attempt):
    files = versions_of_x("int", 10, "string", "9")

    def job(where, **settings):
        return {"inputs": [{"topic": "a", "cast": {"x": "int"}, "where": where}]} | settings

    def warnings():
        return rig.command("try", rig.folder / "trial.yaml").stderr

    assert "`x` is a string because its types conflict" in attempt(job("x > 5"), files, 2)
    assert attempt(job("x > '5'"), files) == [{"id": 2, "x": 9}]
    assert "inputs.0.where takes `x` as text" in warnings()
    assert len(attempt(job("CAST(x AS int) > 5"), files)) == 2
    assert warnings() == ""
    refusal = attempt(job("x > 5", schema={"on_conflict": "fail"}), files, 3)
    assert "before `cast`" in refusal
    assert "add `cast" not in refusal


@pytest.mark.parametrize(
    ("column", "unchanged", "changed"),
    [
        ({"type": "array", "items": "int"}, list(PLACEHOLDER.encode()), [1]),
        ({"type": "array", "items": "string"}, [PLACEHOLDER], []),
        ({"type": "map", "values": "string"}, {PLACEHOLDER: PLACEHOLDER}, {"a": "b"}),
        ("string", f'{{"{PLACEHOLDER}":"{PLACEHOLDER}"}}', "{}"),
    ],
)
def test_the_quoted_placeholder_stands_for_each_of_its_forms(attempt, column, unchanged, changed):
    files = {
        "a.avsc": envelope(x=["null", column]),
        "a.jsonl": [event("u", after={"x": x}) for x in (unchanged, changed, None)],
    }
    compute = {"x": f"nullif(x, '{PLACEHOLDER}')", "known": f"'{PLACEHOLDER}' <> x"}
    job = {"inputs": [{"topic": "a", "unwrap": "debezium", "compute": compute}]}
    assert attempt(job, files) == [
        {"x": None, "known": False},
        {"x": changed, "known": True},
        {"x": None, "known": None},
    ]


def test_a_dead_letter_does_not_quote_a_var(rig, attempt):
    job = {"vars": {"salt": "hunter2"}, "dead_letter": {"topic": "dead"}}
    job["inputs"] = [{"topic": "people", "compute": {"name": "$vars.salt || name"}}]
    job["output"] = {"compute": {"name": "CAST(name AS int)"}}
    assert attempt(job) == []
    letters = rig.command("try", rig.folder / "trial.yaml", "--dead-letters").stdout
    assert "`[hidden]ann` does not convert" in letters
    assert "hunter2" not in letters


def test_a_wrong_alias_names_its_input(attempt):
    inputs = [{"topic": "orders"}, {"topic": "people", "aliases": {"nmae": "title"}}]
    assert "inputs.1: `aliases` names `nmae`" in attempt({"inputs": inputs}, status=2)


def test_a_computed_null_blanks_its_field_unless_a_flag_takes_the_entry_away(rig, attempt):
    job = {"inputs": [{"topic": "people", "compute": {"name": None, "id": ""}}]}
    assert attempt(job) == [{"id": 1, "name": None}, {"id": 3, "name": None}]
    unset = ("--set-json", "inputs.0.compute.name=null")
    assert "ann" in rig.command("try", rig.folder / "trial.yaml", *unset).stdout


def test_collected_rows_are_ordered_by_the_value_of_a_column_that_grew(attempt):
    rows = [row | {"$key": str(row["id"]), "id": 1} for row in GROWN_DECIMAL["a.jsonl"]]
    side = {"topic": "a", "match": {"stream": "id", "side": "id"}, "into": "all"}
    side |= {"collect": True, "order_by": "x"}
    first = attempt({"sides": [side]}, GROWN_DECIMAL | {"a.jsonl": rows})[0]
    assert [row["x"] for row in first["all"]] == ["8.5000", "12.34"]


MILLIS = {"type": "long", "connect.name": "io.debezium.time.Timestamp"}
MICROS = {"type": "long", "connect.name": "io.debezium.time.MicroTimestamp"}


@pytest.mark.parametrize(
    ("versions", "stream", "found"),
    [
        ((MILLIS, 1, MICROS, 2000), MILLIS, {1: 1, 2: 2, 2000: None}),
        ((MILLIS, 1, MICROS, 2000), MICROS, {1000: 1, 2000: 2, 1: None, 2: None}),
        ((MILLIS, 2, MICROS, 2001), MICROS, {2000: 1, 2001: 2, 2002: None}),
        ((MILLIS, 2, MICROS, 2001), MILLIS, {2: 1, 2001: None}),
        ((MICROS, 1000, MILLIS, 2), MICROS, {1000: 1, 2000: 2, 2: None}),
    ],
)
def test_a_match_goes_by_the_time_in_a_side_whose_unit_changed(attempt, versions, stream, found):
    files = versions_of_x(*versions)
    files |= {"orders.avsc": record("Order", at=stream), "orders.jsonl": [{"at": n} for n in found]}
    side = {"topic": "a", "fields": ["id"], "match": {"stream": "at", "side": "x"}}
    assert [row["id"] for row in attempt({"sides": [side]}, files)] == list(found.values())
