"""What `try` shows of misses, and of a pattern's settings."""

import json

import pytest

from harness import record

BY_K = {"topic": "s", "match": {"stream": "k", "side": "k"}, "fields": ["v"]}
MILLIS = {"type": "long", "logicalType": "timestamp-millis"}
MICROS = {"type": "long", "logicalType": "timestamp-micros"}


def decimal(scale):
    return {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": scale}


@pytest.fixture
def trial(rig):
    """Runs `try`, and gives the records and the log. A file's content is a schema or its lines."""

    def run(files, status=0, **settings):
        for name, content in files.items():
            items = content if isinstance(content, list) else [content]
            (rig.folder / name).write_text("".join(json.dumps(item) + "\n" for item in items))
        job = {"name": "t", "mode": "merge", "inputs": [{"topic": "a"}], "output": {"topic": "out"}}
        (rig.folder / "job.yaml").write_text(json.dumps(job | settings))
        tried = rig.command("try", rig.folder / "job.yaml", status=status)
        return [json.loads(line) for line in tried.stdout.splitlines()], tried.stderr

    return run


def joined(sought, held, stream_type="int", side_type="int"):
    return {
        "a.avsc": record("A", k=stream_type),
        "a.jsonl": [{"$key": str(k), "k": k} for k in sought],
        "s.avsc": record("S", k=side_type, v="int"),
        "s.jsonl": [{"$key": str(k), "k": k, "v": v} for k, v in held],
    }


@pytest.mark.parametrize(
    ("stream_type", "sought", "side_type", "held", "cast"),
    [
        (decimal(1), "1.5", decimal(2), "1.50", "decimal(9,2)"),
        ("int", 7, decimal(2), "7.00", "decimal(9,2)"),
        ("int", 7, "double", 7.0, "double"),
        (MILLIS, 1, MICROS, 1000, "timestamp-micros"),
    ],
)
def test_equal_values_that_differ_as_text_are_warned_of(
    trial, stream_type, sought, side_type, held, cast
):
    files = joined([sought], [(held, 1)], stream_type, side_type)
    among_inputs = {"mode": "enrich", "inputs": [{"topic": "a"}, BY_K]}
    for settings in ({"sides": [BY_K]}, among_inputs):
        (row,), log = trial(files, **settings)
        assert row["v"] is None
        assert "by text form, so equal values can miss" in log
    by_cast = BY_K | {"match": {"stream": f"CAST(k AS {cast})", "side": "k"}}
    casting = [{"topic": "a", "cast": {"k": cast}}]
    for settings in ({"sides": [by_cast]}, {"sides": [BY_K], "inputs": casting}):
        (row,), log = trial(files, **settings)
        assert (row["v"], log) == (1, "")


def test_keys_that_differ_as_text_are_warned_of(trial):
    files = joined(["1.5"], [("1.50", 1)], decimal(1), decimal(2))
    files |= {"a-key.avsc": decimal(1), "s-key.avsc": decimal(2)}
    _, log = trial(files, keys="avro", sides=[{"topic": "s", "match": "key"}])
    assert "`key`, compares decimal(9,1) with decimal(9,2) by text form" in log


def test_a_file_is_not_waited_for(trial):
    rows, _ = trial(joined([1, 2], [(2, 5)]), sides=[BY_K | {"wait": "1h"}])
    assert [row["v"] for row in rows] == [None, 5]


def test_a_miss_is_not_told_to_wait_where_that_is_refused(trial):
    files = joined([1, 2], [(1, 5)])
    assert "see `wait`" in trial(files, sides=[BY_K])[1]
    _, log = trial(files, sides=[BY_K], enrich={"emit": "changes"})
    assert "written again" in log
    assert "`wait`" not in log


@pytest.mark.parametrize("held", [[(1, 0)], [(1, 5), (1, 0)]])
def test_a_miss_names_the_side_s_filter(trial, held):
    _, log = trial(joined([1], held), sides=[BY_K | {"where": "v > 0"}])
    assert "`where`" in log


def test_a_pattern_s_topics_share_a_name_that_only_some_have_renamed(trial):
    old, new = record("A", old="int"), record("A", new="int")
    files = {"p1.avsc": old, "p2.v1.avsc": old, "p2.avsc": new}
    files |= {"p1-key.avsc": old, "p2-key.v1.avsc": old, "p2-key.avsc": new}
    files["p1.jsonl"] = [{"$key": {"old": 1}, "old": 1}]
    files["p2.jsonl"] = [{"$key": {"new": 2}, "new": 2}]
    entry = {"pattern": "p.", "aliases": {"old": "new"}, "compute": {"sum": "old + new + $key.new"}}
    rows, _ = trial(files, inputs=[entry], keys="avro")
    assert rows == [{"new": 1, "sum": 3}, {"new": 2, "sum": 6}]


def test_the_output_s_subject_is_not_that_of_a_pattern_s_topic(trial):
    files = {"p1.avsc": record("A", k="int"), "p1.jsonl": [{"k": 1}]}
    inputs = [{"pattern": "p."}]
    _, log = trial(files, 2, inputs=inputs, output={"topic": "out", "subject": "p2-value"})
    assert "also a subject of the input p." in log
    assert trial(files, inputs=inputs, output={"topic": "p2"})[0] == [{"k": 1}]
