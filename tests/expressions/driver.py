"""Asks driver.c."""

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from typing import Any

Case = tuple[str, Sequence[int]]  # an expression, and the rows to run it on


def run(
    fields: Mapping[str, object], rows: Sequence[Mapping[str, object]], cases: Sequence[Case]
) -> list[dict[str, Any]]:
    named = [{"name": name, "type": schema} for name, schema in fields.items()]
    schema = json.dumps({"type": "record", "name": "Row", "fields": named})
    request = json.dumps({"schema": schema, "rows": rows, "cases": cases})
    output = subprocess.check_output(os.environ["EXPRESSION_DRIVER"], input=request, text=True)
    return [json.loads(line) for line in output.splitlines()]
