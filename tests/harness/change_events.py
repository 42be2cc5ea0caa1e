"""Change events in the shape that Debezium gives them."""

from collections.abc import Mapping
from typing import Any

from harness.schemas import Schema, record

PLACEHOLDER = "__debezium_unavailable_value"

Row = Mapping[str, Any]


def envelope(**columns: Schema) -> dict[str, Any]:
    """The value schema of a table. Columns are written as for `record`."""
    return record(
        "Envelope",
        before=(["null", record("Value", **columns)], None),
        after=(["null", "Value"], None),
        source=record("Source", db="string", lsn="long"),
        op="string",
    )


def event(op: str, after: Row | None = None, before: Row | None = None, lsn: int = 0) -> Row:
    return {"before": before, "after": after, "source": {"db": "shop", "lsn": lsn}, "op": op}
