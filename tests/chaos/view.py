"""`emit: changes`: orders with their customer and lines, while all three tables change."""

import time
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

from chaos.checker import Violation
from chaos.workloads import PARTITIONS, RECORDS_PER_TICK, Input, Value, Workload, without_nulls
from harness import Rig, Topic, record
from harness.waiting import PATIENCE_S

ORDERS = 200
CUSTOMERS = 20
LINES = 400


class View(Workload):
    """An inner join to the customers, whose schema grows as the orders' does."""

    name = "changes"
    mode = "merge"

    def __init__(self, rig: Rig, random: Random) -> None:
        super().__init__(rig, random)
        self.inputs = [
            Input(rig, "orders", 0, id="int", revision="int", customer="int"),
            Input(rig, "customers", 1, number="int", label="string"),
        ]
        self._lines = rig.topic("lines", record("Line", id="int", order="int"), PARTITIONS)
        self._tables: dict[str, dict[int, Value]] = {}
        self._revision = 0
        self._unsettled: list[Violation] = []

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

    def tick(self) -> None:
        orders, customers = self.inputs
        pick = self.random.randrange
        for _ in range(RECORDS_PER_TICK // 2):
            self._revision += 1
            key, (value, schema_id) = pick(ORDERS), orders.make(self.random)
            value |= {"id": key, "revision": self._revision, "customer": pick(CUSTOMERS)}
            self._change(orders.topic, key, value, schema_id)
            key = pick(LINES)
            self._change(self._lines, key, {"id": key, "order": pick(ORDERS)}, None)
        key, (value, schema_id) = pick(CUSTOMERS), customers.make(self.random)
        self._change(customers.topic, key, value | {"number": key}, schema_id)

    def settle(self, supervise: Callable[[], None]) -> None:
        """By the replicas that went through the faults: a new one would mend their mistakes."""
        deadline = time.monotonic() + PATIENCE_S
        while (found := list(self._differences())) and time.monotonic() < deadline:
            supervise()
        self._unsettled = found

    def violations(self) -> list[Violation]:
        return [*self._unsettled, *self._differences(), *self._steps_back()]

    def result_count(self) -> int:
        return self._revision

    def _change(self, topic: Topic, key: int, value: Value, schema_id: int | None) -> None:
        table = self._tables.setdefault(topic.name, {})
        table[key] = value
        if self.random.random() < 0.15:
            del table[key]
        topic.enqueue(table.get(key), schema_id, key=b"%d" % key)

    def _join(self) -> dict[bytes | None, Value]:
        orders, customers = (self._tables[each.topic.name] for each in self.inputs)
        lines = [line for _, line in sorted(self._tables[self._lines.name].items())]
        return {
            b"%d" % key: order
            | customers[order["customer"]]
            | {"lines": [line for line in lines if line["order"] == key]}
            for key, order in orders.items()
            if order["customer"] in customers
        }

    def _differences(self) -> Iterator[Violation]:
        last = {each.key: each for each in self.out.read()}
        found = {key: without_nulls(each.value) for key, each in last.items() if each.data}
        wanted = self._join()
        for key in found.keys() | wanted.keys():
            if found.get(key) != wanted.get(key):
                yield Violation("value", f"row {key!r} is {found.get(key)}, not {wanted.get(key)}")

    def _steps_back(self) -> Iterator[Violation]:
        newest: dict[bytes | None, int] = {}
        for each in self.out.read():
            if value := each.value:
                if value["revision"] < newest.get(each.key, 0):
                    yield Violation("order", f"row {each.key!r} went back to {value['revision']}")
                newest[each.key] = value["revision"]
