"""Sides, patterns and order in `plan`, `try` and `tail`."""

import json
import re

import pytest

from harness import record
from harness.service import ROOT

PERSON = record("Person", id="int", name="string", boss=(["null", "int"], None))
ROW = record("Row", n="int")


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def rows(text):
    return [re.split(r" {2,}", line.strip()) for line in text.splitlines()]


def person(stream, into, **settings):
    return {"fields": ["name"], "match": {"stream": stream, "side": "id"}, "into": into} | settings


@pytest.fixture
def attempt(rig):
    """Runs `try` beside these files, each a schema or a list of records."""

    def run(files, settings, *arguments, status=0):
        for name, content in files.items():
            items = content if isinstance(content, list) else [content]
            (rig.folder / name).write_text("".join(json.dumps(item) + "\n" for item in items))
        job = {"name": "trial", "mode": "merge", "output": {"topic": "out"}} | settings
        (rig.folder / "trial.yaml").write_text(json.dumps(job))
        return rig.command("try", rig.folder / "trial.yaml", *arguments, status=status)

    return run


def test_plan_shows_the_sides_and_what_is_dropped(rig):
    sales = rig.topic("sales", record("Sale", seller="int", buyer="int"))
    people = rig.topic("people", PERSON)
    sides = [
        person("seller", "sold_by", topic=people, on_miss="drop", fields=["name", "boss"]),
        person("sold_by.boss", "boss", topic=people, as_of="event_time"),
    ]
    job = rig.job([sales], {"topic": rig.topic("out"), "drop": ["sold_by.boss"]}, sides=sides)
    text = rig.command("plan", job).stdout

    columns = [sales.name, f"{people.name} (sides.0)", f"{people.name} (sides.1)"]
    assert rows(text)[2] == ["FIELD", "OUTPUT", *columns]
    assert [row[:2] for row in rows(text)[3:9]] == [
        ["seller", "int"],
        ["buyer", "int"],
        ["sold_by", "record"],
        ["sold_by.name", "string"],
        ["boss", "record?"],
        ["boss.name", "string"],
    ]
    assert [row for row in rows(text) if re.fullmatch(r"sides\.\d", row[0])] == [
        ["sides.0", people.name, "seller = id", "now", "drop", "sold_by"],
        ["sides.1", people.name, "sold_by.boss = id", "event_time", "keep", "boss"],
    ]
    assert "Dropped from the output: sold_by.boss\n" in text
    wrong = rig.command("plan", job, "--set", "sides.1.match.stream=sold_by.bos", status=2)
    assert "sides.1.match.stream" in wrong.error


def test_the_offsets_of_an_append_leave_out_its_sides(rig):
    head, tail, signal = (rig.topic(name, ROW) for name in ("head", "tail", "signal"))
    job = rig.job([head, tail], rig.topic("out"), mode="append", sides=[{"topic": signal}])
    plan = json.loads(rig.command("plan", job, "--json").stdout)
    assert [each["topic"] for each in plan["boundaries"]["inputs"]] == [head.name, tail.name]
    assert plan["value"]["inputs"] == [head.name, tail.name, signal.name]


def test_the_example_of_chained_sides(rig):
    printed = lines(rig.command("try", ROOT / "schemas/sides/job.yaml").stdout)
    assert [(row["id"], row["till"], row["customer"], row["country"]) for row in printed] == [
        (1, None, {"name": "North Bakery"}, "Germany"),
        (2, 4, {"name": "Harbour Café"}, "France"),
        (3, None, {"name": "Mill Books"}, None),
        (4, 1, None, None),
    ]


@pytest.mark.parametrize("topic", [{"topic": "staff"}, {"pattern": "sta.*"}], ids=str)
def test_one_file_serves_an_input_and_two_sides(attempt, topic):
    staff = [{"id": 3, "name": "c", "boss": 2}, {"id": 2, "name": "b", "boss": 1}]
    files = {"staff.avsc": PERSON, "staff.jsonl": [*staff, {"id": 1, "name": "a"}]}
    sides = [
        person("boss", "above", topic="staff", fields=["name", "boss"]),
        person("above.boss", "top", topic="staff"),
    ]
    output = {"topic": "out", "drop": ["id", "boss", "above.boss"]}
    assert lines(attempt(files, {"inputs": [topic], "sides": sides, "output": output}).stdout) == [
        {"name": "c", "above": {"name": "b"}, "top": {"name": "a"}},
        {"name": "b", "above": {"name": "a"}, "top": None},
        {"name": "a", "above": None, "top": None},
    ]


def test_a_pattern_takes_the_topics_of_files_and_flags(rig, attempt):
    files = {
        "b.v1.avsc": ROW,
        "b.v2.avsc": record("Row", n="int", note=("string", "none")),
        "b.jsonl": [{"n": 2, "$schema": "b.v1.avsc"}],
        "b-key.avsc": ROW,
        "b copy.jsonl": [{"n": 9}],
        "out.jsonl": [{"n": 9}],
        "a.avsc": ROW,
        "elsewhere": [{"n": 1}],
    }
    job = {"inputs": [{"pattern": ".*"}], "output": {"topic": "out", "source_field": "origin"}}
    assert lines(attempt(files, job, "--records", f"a={rig.folder}/elsewhere").stdout) == [
        {"n": 1, "note": None, "origin": "a"},
        {"n": 2, "note": "none", "origin": "b"},
    ]
    schema = json.loads(attempt({}, job, "--schema").stdout)
    assert [field["name"] for field in schema["fields"]] == ["n", "note", "origin"]
    assert "matches no topic" in attempt({}, {"inputs": [{"pattern": "c"}]}, status=1).error
    assert "c.avsc" in attempt({"c.jsonl": [{"n": 3}]}, job, status=3).error


def test_a_pattern_s_topics_can_share_a_subject(attempt):
    files = {"row.avsc": ROW, "a.jsonl": [{"n": 1}], "b.jsonl": [{"n": 2}]}
    tried = attempt(files, {"inputs": [{"pattern": ".*", "subjects": ["row-value"]}]})
    assert (lines(tried.stdout), tried.stderr) == ([{"n": 1}, {"n": 2}], "")


def test_a_bad_record_of_a_pattern_s_topic_is_named_by_its_line(attempt):
    files = {"a.avsc": ROW, "a.jsonl": [{"n": 1}], "b.avsc": ROW}
    files["b.jsonl"] = [{"n": 2}, {"$value": {"$base64": "AA=="}}]
    assert "b.jsonl:2: " in attempt(files, {"inputs": [{"pattern": "a|b"}]}, status=1).error


def test_tail_prints_the_output_and_the_dead_letters_of_a_pattern_with_a_side(rig):
    shop, people = rig.topic("shop1", ROW), rig.topic("people", PERSON)
    people.send({"id": 1, "name": "a"})
    shop.send({"n": 1}, {"n": 2})
    job = rig.job(
        [{"pattern": re.escape(rig.prefix) + "shop."}],
        rig.topic("out"),
        sides=[person("n", "who", topic=people, on_miss="dead_letter")],
        dead_letter={"topic": rig.topic("dead")},
    )
    rig.run(job)
    assert lines(rig.command("tail", job).stdout) == [{"n": 1, "who": {"name": "a"}}]
    assert [line["n"] for line in lines(rig.command("tail", job, "--dead-letters").stdout)] == [2]
