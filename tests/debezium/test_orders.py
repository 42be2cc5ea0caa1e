"""Orders with their customer and their lines, under `emit: changes`, are PostgreSQL's own join."""

import os
import random
from contextlib import suppress

from debezium.database import compacted, ordered, reasons
from harness.change_events import PLACEHOLDER
from harness.waiting import wait_for

SEED = int(os.environ.get("SEED", "1"))
KILLS = 3
IDS = {"customers": 12, "orders": 60, "lines": 150}

# No foreign key is enforced, so that rows miss, and find their match later.
TABLES = """
CREATE TABLE customers (id int PRIMARY KEY, name text NOT NULL, profile text);
CREATE TABLE orders (id int PRIMARY KEY, customer_id int, total numeric(10,2) NOT NULL, notes text);
CREATE TABLE lines (id int PRIMARY KEY, order_id int NOT NULL, quantity int NOT NULL, label text);
ALTER TABLE customers ALTER profile SET STORAGE EXTERNAL;
ALTER TABLE orders ALTER notes SET STORAGE EXTERNAL;
ALTER TABLE lines ALTER label SET STORAGE EXTERNAL;
"""
LARGE = {"customers": "profile", "orders": "notes", "lines": "label"}

JOIN = """
SELECT orders.*, name, profile,
       ARRAY(SELECT jsonb_build_object('id', id, 'quantity', quantity, 'label', label)
             FROM lines WHERE order_id = orders.id ORDER BY quantity, id) AS lines
FROM orders LEFT JOIN customers ON customers.id = customer_id
"""


class Workload:
    """Random SQL. A statement whose row is missing, or whose new id is taken, does nothing."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def transactions(self, count):
        script = []
        for _ in range(count):
            statements = [self.statement() for _ in range(self.random.randint(1, 6))]
            script += ["BEGIN", *statements, "ROLLBACK" if self.random.random() < 0.1 else "COMMIT"]
        return ";\n".join(script)

    def statement(self):
        [table] = self.random.choices(list(IDS), [1, 2, 3])
        [kind] = self.random.choices(
            [self.insert, self.update, self.move, self.delete], [5, 6, 1, 1]
        )
        return kind(table, self.id_in(table))

    def insert(self, table, number):
        values = ", ".join(self.columns(table).values())
        return f"INSERT INTO {table} VALUES ({number}, {values}) ON CONFLICT DO NOTHING"

    def update(self, table, number):
        """One column, so that most updates leave the large one alone."""
        column, value = self.random.choice(list(self.columns(table).items()))
        return f"UPDATE {table} SET {column} = {value} WHERE id = {number}"

    def move(self, table, number):
        """A new primary key has no last row to fill the large column from, so that changes too."""
        new, large = self.id_in(table), LARGE[table]
        return f"""UPDATE {table} SET id = {new}, {large} = {large} || '.'
                   WHERE id = {number} AND NOT EXISTS (SELECT FROM {table} WHERE id = {new})"""

    def delete(self, table, number):
        return f"DELETE FROM {table} WHERE id = {number}"

    def id_in(self, table):
        return str(self.random.randrange(IDS[table]))

    def columns(self, table):
        number = self.random.randrange(1000, 10_000)
        customer = self.id_in("customers") if self.random.random() < 0.85 else "NULL"
        small = {
            "customers": {"name": f"'Zoë {number}'"},
            "orders": {"customer_id": customer, "total": f"{number} / 100.0"},
            "lines": {"order_id": self.id_in("orders"), "quantity": str(number % 5)},
        }
        large = self.random.choice(["NULL", "'short'", f"repeat('{number}', 600)"])
        return small[table] | {LARGE[table]: large}


def orders_job(rig, shop, out, dead):
    customer = shop.input("customers", fields=["name", "profile"])
    customer["match"] = {"stream": "customer_id", "side": "id"}
    lines = shop.input("lines", fields=["id", "quantity", "label"], into="lines", collect=True)
    lines |= {"match": {"stream": "id", "side": "order_id"}, "order_by": ["quantity", "id"]}
    settings = {"enrich": {"emit": "changes"}, "dead_letter": {"topic": dead}}
    return rig.job([shop.input("orders")], out, sides=[customer, lines], **settings)


def test_orders_equal_the_join_through_kills(rig, database, out, dead):
    workload, shop = Workload(SEED), database("shop")
    shop.sql(TABLES + workload.transactions(200))
    shop.capture(*IDS)
    job = orders_job(rig, shop, out, dead)

    def await_both_replicas():
        wait_for(lambda: sorted(rig.assignments(job)) == [1, 2], "two members with partitions")

    def await_the_join():
        wanted = ordered(shop.rows(JOIN), "id")
        assert any(row["name"] and len(row["lines"]) > 1 for row in wanted)
        # The comparison after it shows the rows that differ.
        with suppress(AssertionError):
            wait_for(lambda: ordered(compacted(out), "id") == wanted, "the join")
        assert reasons(dead) == []
        assert ordered(compacted(out), "id") == wanted

    def change_until_output_flows():
        ends = out.ends()
        shop.sql(workload.transactions(60))
        wait_for(lambda: out.ends() != ends, "new output")

    replicas = [rig.start(job), rig.start(job)]
    await_both_replicas()
    await_the_join()
    for kill in range(KILLS):
        change_until_output_flows()
        replicas[kill % 2].kill()
        shop.sql(workload.transactions(30))
        replicas[kill % 2] = rig.start(job)
        shop.change(workload.transactions(30))
        await_the_join()
        await_both_replicas()

    # With no rebalance after them, since a restore would mend what these changes got wrong.
    shop.change(workload.transactions(100))
    await_the_join()

    for replica in replicas:
        replica.stop()
    shop.change(workload.transactions(60))
    rig.run(job)
    assert ordered(compacted(out), "id") == ordered(shop.rows(JOIN), "id")
    assert reasons(dead) == []
    for table in LARGE:
        assert any(PLACEHOLDER.encode() in (r.data or b"") for r in shop.topics[table].read())
