"""The examples in docs/expressions.md give what the page says."""

import json
import re
from pathlib import Path

import pytest

from expressions import driver

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/expressions.md").read_text()
SHIP = {"type": "record", "name": "Ship", "fields": [{"name": "city", "type": "string"}]}
SCHEMAS = {
    "string?": ["null", "string"],
    "decimal(6,2)": {"type": "bytes", "logicalType": "decimal", "precision": 6, "scale": 2},
    "timestamp-millis": {"type": "long", "logicalType": "timestamp-millis"},
    "date": {"type": "int", "logicalType": "date"},
    "array<string>": {"type": "array", "items": "string"},
    "map<int>": {"type": "map", "values": "int"},
    "record?": ["null", SHIP],
}


def rows_under(heading):
    tables = re.findall(rf"^{re.escape(heading)}\n.*\n((?:\|.*\n)+)", PAGE, re.M)
    lines = (line for table in tables for line in table.splitlines())
    return [
        [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
        for line in lines
    ]


def answers_to(expressions):
    cells = [[cell.strip("`") for cell in row] for row in rows_under("| Field | Type | Value |")]
    fields = {name: SCHEMAS.get(spelling, spelling) for name, spelling, _ in cells}
    row = {name: json.loads(value) for name, _, value in cells}
    return driver.run(fields, [row], [(expression, [0]) for expression in expressions])


def as_cells(answer):
    if "refused" in answer:
        return ["", "refused"]
    (value,) = answer["values"]
    result = "null" if value is None else "fails" if isinstance(value, dict) else f"`{value}`"
    return [f"`{answer['type']}`", result]


@pytest.fixture(scope="module")
def examples():
    return rows_under("| Expression | Type | Result |")


def test_each_example_gives_its_type_and_result(examples):
    answers = answers_to(expression.strip("`") for expression, _, _ in examples)
    assert [[row[0], *as_cells(a)] for row, a in zip(examples, answers, strict=True)] == examples


def test_each_function_has_an_example(examples):
    functions = re.findall(r'^    \{"(\w+)", "', (ROOT / "lib/expr/functions.c").read_text(), re.M)
    shown = {name for row in examples for name in re.findall(r"(\w+)\(", row[0])}
    assert set(functions) <= shown
    assert "sha256" in functions


def test_the_error_is_as_printed():
    (printed,) = re.findall(r"```text\n(.*?)\n```", PAGE, re.S)
    unplaced = printed.replace("`inputs.0.where`", "`where`")  # the driver has no job
    assert answers_to([printed.splitlines()[1].strip()]) == [{"refused": unplaced}]
