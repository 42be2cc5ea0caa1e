"""Each form of the placeholder, as the connector writes it."""

import re

from debezium.database import compacted, reasons
from harness import record

SERIES = "FROM generate_series(1, 3000) n"
LARGE = {
    "a_text": ("text", "repeat('x', 9000)"),
    "a_jsonb": ("jsonb", "to_jsonb(repeat('x', 9000))"),
    "a_bytea": ("bytea", "repeat('x', 9000)::bytea"),
    "an_hstore": ("hstore", "hstore('k', repeat('x', 9000))"),
    "texts": ("text[]", "ARRAY[repeat('x', 9000)]"),
    "byteas": ("bytea[]", "ARRAY[repeat('x', 9000)::bytea]"),
    "ints": ("int[]", f"ARRAY(SELECT n {SERIES})"),
    "bigints": ("bigint[]", f"ARRAY(SELECT n {SERIES})"),
    "dates": ("date[]", f"ARRAY(SELECT date '2020-01-01' + n {SERIES})"),
    "uuids": ("uuid[]", f"ARRAY(SELECT md5(n::text)::uuid {SERIES})"),
}


def test_no_form_is_written_and_a_side_fills_each(rig, database, out, dead):
    shop = database("shop")
    shop.sql("CREATE EXTENSION hstore; CREATE TABLE things (id int PRIMARY KEY, version int)")
    for number, (column, (kind, value)) in enumerate(LARGE.items()):
        shop.sql(
            f"""ALTER TABLE things ADD {column} {kind}, ALTER {column} SET STORAGE EXTERNAL;
                INSERT INTO things (id, version, {column}) VALUES ({number}, 1, {value})"""
        )
    shop.capture("things")
    shop.change("ALTER TABLE things ADD later int; UPDATE things SET version = 2")

    rig.run(rig.job([shop.input("things")], out, dead_letter={"topic": dead}))
    snapshot = {row["id"]: row for row in compacted(out)}
    assert all(
        snapshot[n][column] and snapshot[n]["version"] == 1 for n, column in enumerate(LARGE)
    )
    assert reasons(dead) == ["unavailable"] * len(LARGE)
    errors = " ".join(letter.header("avroweld.error") for letter in dead.read())
    assert sorted(re.findall(r"column `(\w+)`", errors)) == sorted(LARGE)

    stream, joined = rig.topic("stream", record("Look", at="int")), rig.topic("joined")
    stream.send_all({"at": n} for n in range(len(LARGE)))
    side = shop.input("things", match={"stream": "at", "side": "id"}, into="thing")
    rig.run(rig.job([stream], joined, name="join", sides=[side]))
    things = [row["thing"] for row in joined.values()]
    assert things == [snapshot[n] | {"version": 2} for n in range(len(LARGE))]
