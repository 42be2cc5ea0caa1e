"""`emit: changes`: orders with their customer and lines, while all three tables change."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

from chaos.checker import Content, Origin, Violation, check
from chaos.inputs import PARTITIONS, Input, Value
from chaos.workload import BAD_SHARE, Workload
from harness import Record, Rig, Topic, record
from harness.waiting import PATIENCE_S

# Half of all changes go to these few rows, and the others to tables that grow with the backlog.
ORDERS = 200
CUSTOMERS = 20
LINES = 400
LASTING_CUSTOMER = -1


class View(Workload):
    """An inner join to the customers, whose schema grows as the orders' does.

    Its fetches are not paced, since each abort and rebalance reads the inputs and the output again.
    """

    name = "changes"
    has_sides = True

    def __init__(self, rig: Rig, random: Random) -> None:
        super().__init__(rig, random)
        self.inputs = [
            Input(
                rig, random, "orders", 0, id="int", revision="int", customer="int", memo="string"
            ),
            Input(rig, random, "customers", 1, number="int", label="string"),
        ]
        self._lines = rig.topic("lines", record("Line", id="int", order="int"), PARTITIONS)
        self._tables: dict[str, dict[int, Value]] = defaultdict(dict)
        self._revision = 0
        self._scale = 1
        self._too_large: set[Origin] = set()
        self._unsettled: list[Violation] = []
        customers = self.inputs[1]
        value, schema_id = self._sample(customers)
        customers.topic.enqueue(
            value | {"number": LASTING_CUSTOMER}, schema_id, key=b"%d" % LASTING_CUSTOMER
        )

    def own_settings(self) -> dict[str, Any]:
        orders, customers = (each.topic for each in self.inputs)
        by_customer = {"stream": "customer", "side": "number"}
        lines = {"match": {"stream": "id", "side": "order"}, "collect": True, "order_by": "id"}
        return {
            "inputs": [{"topic": orders}],
            "sides": [
                {"topic": customers, "match": by_customer, "on_miss": "drop"},
                {"topic": self._lines, "into": "lines", **lines},
            ],
            "enrich": {"emit": "changes"},
        }

    def write_backlog(self, count: int) -> None:
        self._scale = max(1, count // (6 * ORDERS))
        super().write_backlog(count)

    def write_some(self, count: int) -> None:
        orders, customers = self.inputs
        for _ in range(count // 3):
            scale = self.random.choice((1, self._scale))
            order, other_order, customer, other_customer, line = (
                self.random.randrange(rows * scale)
                for rows in (ORDERS, ORDERS, CUSTOMERS, CUSTOMERS, LINES)
            )
            self._revision += 1
            value, schema_id = self._sample(orders)
            value = value | {"id": order, "revision": self._revision, "customer": customer}
            self._change(orders.topic, order, value, schema_id)
            self._change(self._lines, line, {"id": line, "order": other_order}, None)
            if self.random.random() < 0.2:
                value, schema_id = self._sample(customers)
                value = value | {"number": other_customer}
                self._change(customers.topic, other_customer, value, schema_id)
            if self.random.random() < BAD_SHARE:
                self._write_bad(orders, b"%d" % other_order)
            if self.is_too_large_due():
                self._write_too_large(orders)

    def settle(self, supervise: Callable[[], None]) -> None:
        """By the replicas that went through the faults: a new one would mend their mistakes."""
        deadline = time.monotonic() + PATIENCE_S
        while True:
            supervise()
            self._unsettled = list(self._differences(self.out.read()))
            if not self._unsettled or time.monotonic() > deadline:
                return

    def violations(self) -> list[Violation]:
        records = self.read_results()
        letters = [each for each in self.read_dead_letters() if each.origin not in self._too_large]
        return [
            *self._unsettled,
            *self._differences(records),
            *self._steps_back(records),
            *check(self.expected, [], letters),
        ]

    def _sample(self, source: Input) -> tuple[Value, int]:
        version = source.version
        return self.random.choice(version.samples).value, version.schema_id

    def _write_bad(self, source: Input, key: bytes) -> None:
        """It leaves its key's row as it was."""
        data, origin = self.random.choice(source.version.bad), source.next_origin(0)
        self.expected.dead_letters[origin] = Content(key, None, data)
        source.topic.enqueue(data, key=key, headers={"origin": b"%d %d %d" % origin})

    def _write_too_large(self, source: Input) -> None:
        """It must give no row. A fault may leave a warning in place of its dead letter."""
        key, version, origin = -self._revision, source.version, source.next_origin(0)
        value = version.too_large.value | {"id": key, "customer": LASTING_CUSTOMER}
        headers = {"origin": b"%d %d %d" % origin}
        source.topic.enqueue(value, version.schema_id, key=b"%d" % key, headers=headers)
        self._too_large.add(origin)
        self.counts["too large"] += 1

    def _change(self, topic: Topic, key: int, value: Value, schema_id: int | None) -> None:
        table = self._tables[topic.name]
        table[key] = value
        if self.random.random() < 0.15:
            del table[key]
        topic.enqueue(table.get(key), schema_id, key=b"%d" % key)

    def _join(self) -> dict[bytes | None, Value]:
        orders, customers = (self._tables[each.topic.name] for each in self.inputs)
        lines = defaultdict(list)
        for _, line in sorted(self._tables[self._lines.name].items()):
            lines[line["order"]].append(line)
        return {
            b"%d" % key: order | customers[order["customer"]] | {"lines": lines[key]}
            for key, order in orders.items()
            if order["customer"] in customers
        }

    def _differences(self, records: list[Record]) -> Iterator[Violation]:
        last = {each.key: each for each in records}
        found = {key: self.decode(each.data) for key, each in last.items() if each.data}
        wanted = self._join()
        for key in found.keys() | wanted.keys():
            if found.get(key) != wanted.get(key):
                yield Violation("value", f"row {key!r} is {found.get(key)}, not {wanted.get(key)}")

    def _steps_back(self, records: list[Record]) -> Iterator[Violation]:
        newest: dict[bytes | None, int] = {}
        for each in records:
            if value := each.value:
                if value["revision"] < newest.get(each.key, 0):
                    yield Violation("order", f"row {each.key!r} went back to {value['revision']}")
                newest[each.key] = value["revision"]
