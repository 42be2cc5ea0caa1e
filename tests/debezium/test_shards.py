"""Two shards with the same ids, merged into one compacted topic, are their UNION ALL."""

from debezium.database import compacted, ordered, reasons

# With EXTERNAL a long value is stored out of line, uncompressed.
TABLE = """
CREATE TABLE customers (
    id int PRIMARY KEY, name text NOT NULL, email text, balance numeric(10,2) NOT NULL, notes text);
ALTER TABLE customers ALTER notes SET STORAGE EXTERNAL;
INSERT INTO customers
    SELECT n, '{shard} ' || n, nullif(n % 3, 0) || '@{shard}', n * 1.25, 'short'
    FROM generate_series(1, 20) n;
"""

CHANGES = [
    """INSERT INTO customers SELECT n, 'Zoë ' || n, NULL, -n FROM generate_series(21, 30) n;
       UPDATE customers SET balance = balance + 0.01, email = NULL WHERE id % 4 = {one};
       DELETE FROM customers WHERE id % 5 = {one};
       UPDATE customers SET id = id + 100 WHERE id % 7 = {one};
       INSERT INTO customers VALUES ({one}, 'back again', NULL, 0);""",
    """ALTER TABLE customers ADD tier text;
       UPDATE customers SET tier = 'gold' WHERE id % 3 = {one};""",
    """ALTER TABLE customers RENAME email TO mail;
       UPDATE customers SET mail = 'new@{shard}' WHERE id % 6 = {one};
       DELETE FROM customers WHERE id = 10 + {one} + 1;
       UPDATE customers SET notes = repeat('{shard}', 5000) WHERE id = 20;""",
]


def union_all(shards):
    rows = []
    for shard in shards:
        rows += shard.rows(f"SELECT *, '{shard.name}' AS shard FROM customers")
    return ordered(rows, "shard", "id")


def as_published(rows):
    """Nulls are left out, as a shard may lack a column that the other has."""
    return [
        {name.replace("email", "mail"): value for name, value in row.items() if value is not None}
        for row in rows
    ]


def test_two_shards_become_their_union(rig, database, out, dead):
    shards = eu, us = database("eu"), database("us")
    for shard in shards:
        shard.sql(TABLE.format(shard=shard.name))
    us.sql("ALTER TABLE customers REPLICA IDENTITY FULL")
    for shard in shards:
        shard.capture("customers")
    inputs = [
        shard.input("customers", aliases={"email": "mail"}, compute={"shard": f"'{shard.name}'"})
        for shard in shards
    ]
    inputs[1]["replica_identity"] = "full"
    output = {"topic": out, "key": {"shard": "shard", "id": "id"}}
    job = rig.job(inputs, output, dead_letter={"topic": dead})

    def result():
        rig.run(job)
        return as_published(ordered(compacted(out), "shard", "id"))

    assert len(union_all(shards)) == 40
    assert result() == as_published(union_all(shards))
    for script in CHANGES:
        service = rig.start(job)
        service.await_ready()
        for one, shard in enumerate(shards, 1):
            shard.change(script.format(shard=shard.name, one=one))
        service.stop()
        assert result() == as_published(union_all(shards))
    assert reasons(dead) == []

    # Only under FULL does an update carry the large column that it leaves alone.
    stale = as_published(union_all([eu]))
    for shard in shards:
        shard.change("UPDATE customers SET name = 'renamed' WHERE id = 20")
    assert result() == stale + as_published(union_all([us]))
    assert reasons(dead) == ["unavailable"]
    eu.change("ALTER TABLE customers REPLICA IDENTITY FULL; UPDATE customers SET id = id")
    whole = as_published(union_all(shards))
    assert result() == whole

    us.change("TRUNCATE customers")
    assert result() == whole
    assert reasons(dead) == ["unavailable", "unsupported_event"]


def test_a_key_from_other_columns_follows_them_under_full(rig, database, out, dead):
    shop = database("shop")
    shop.sql(TABLE.format(shard="shop") + "ALTER TABLE customers REPLICA IDENTITY FULL")
    shop.capture("customers")
    shop.change(
        """UPDATE customers SET name = upper(name) WHERE id % 2 = 0;
           UPDATE customers SET balance = 0 WHERE id % 3 = 0;
           DELETE FROM customers WHERE id % 5 = 0;"""
    )
    source = shop.input("customers", replica_identity="full", where="balance > 0")
    output = {"topic": out, "key": "name", "on_filtered": "tombstone"}
    job = rig.job([source], output, dead_letter={"topic": dead})
    rig.run(job)
    wanted = shop.rows("SELECT * FROM customers WHERE balance > 0 ORDER BY id")
    assert ordered(compacted(out), "id") == wanted
    assert reasons(dead) == []

    shop.sql("ALTER TABLE customers REPLICA IDENTITY DEFAULT")
    shop.change("UPDATE customers SET name = 'x' WHERE id = 1")
    rig.run(job)
    assert ordered(compacted(out), "id") == wanted
    assert reasons(dead) == ["no_before"]
