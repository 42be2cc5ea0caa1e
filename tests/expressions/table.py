"""One table, as Avro and as PostgreSQL hold it, with nulls, extremes and text of many scripts."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

TEXTS = [
    *("", " ", "a", "abc", "ABC", "a,b,,c", "aaa", "  both ends  ", "it's", "50%_off", "a\tb"),
    *("Zürich 42", "ÜBER", "straße", "ΟΔΟΣ", "İstanbul", "Привет, мир", "日本語", "🙂a🙂", "ｚ"),
]
NUMERALS = ["0", "-1", "+7", "1.50", "1e3", "2147483648", "9223372036854775808", "x", "", "0.001"]
INTS = [0, 1, -1, 2, 7, -15, 1000, 2**31 - 1, -(2**31)]
LONGS = [*INTS, 2**31, 2**53 + 1, 3037000500, 10**18, 2**63 - 1, -(2**63)]
FLOATS = ["0", "-0", "1", "0.1", "-2.5", "3.4028235e38", "1e-45", "NaN", "Infinity", "-Infinity"]
DOUBLES = [*FLOATS, "0.5", "1.5", "2.675", "1e15", "1.7976931348623157e308", "5e-324", "-1e-200"]
DATES = ["1970-01-01", "1969-12-31", "2000-02-29", "2001-01-01", "0001-01-01", "9999-12-31"]
MILLIS = [f"{day}T{time}Z" for day in DATES for time in ("00:00:00.000", "23:59:59.999")]
MICROS = [*MILLIS, "2020-04-08T21:08:24.915001Z", "1969-12-31T23:59:59.999999Z"]
ZONED = [*MICROS, "2000-02-29T01:30:00+01:30", "1999-12-31T23:00:00.5-02:00"]
TIMES = ["00:00:00.000", "12:00:00.000", "21:08:24.915", "23:59:59.999"]


@dataclass(frozen=True)
class Column:
    name: str
    kind: str  # what the generator calls its type
    avro: object
    postgres: str
    values: Sequence[object]
    nullable: bool = True
    scale: int = 0


def _logical(kind: str, name: str, **more: int) -> dict[str, object]:
    return {"type": kind, "logicalType": name, **more}


def _labelled(kind: str, name: str) -> dict[str, object]:
    return {"type": kind, "connect.name": f"io.debezium.time.{name}"}


def _reals(texts: Sequence[str]) -> list[object]:
    return [float(text) if text[-1].isdigit() else text for text in texts]


def _decimal(name: str, precision: int, scale: int) -> Column:
    edges = [0, 1, 5, 25, 125 * 10**scale, 10**precision - 1, 10**18, 2**55, 2**63 - 1, 2**63]
    digits = [str(edge).zfill(scale + 1) for edge in edges if edge < 10**precision]
    texts = [f"{text[:-scale]}.{text[-scale:]}" if scale else text for text in digits]
    avro = _logical("bytes", "decimal", precision=precision, scale=scale)
    values = [*texts, *(f"-{text}" for text in texts[1:])]
    return Column(name, "decimal", avro, f"numeric({precision},{scale})", values, scale=scale)


STATUS = {"type": "enum", "name": "Status", "symbols": ["zulu", "abc", "Mike"]}
COLUMNS = [
    Column("b", "boolean", "boolean", "boolean", [True, False]),
    Column("sure", "boolean", "boolean", "boolean", [True, False], nullable=False),
    Column("i", "int", "int", "int8", INTS),
    Column("j", "int", "int", "int8", range(-4, 8), nullable=False),
    Column("l", "long", "long", "int8", LONGS),
    _decimal("price", 6, 2),
    _decimal("whole", 19, 0),
    _decimal("wide", 38, 10),
    _decimal("fine", 30, 25),
    Column("f", "float", "float", "float4", _reals(FLOATS)),
    Column("d", "double", "double", "float8", _reals(DOUBLES)),
    Column("s", "string", "string", "text", TEXTS),
    Column("t", "string", "string", "text", TEXTS, nullable=False),
    Column("status", "string", STATUS, "text", STATUS["symbols"]),
    Column("numeral", "numeral", "string", "text", NUMERALS),
    Column("raw", "bytes", "bytes", "bytea", ["", "AA==", "AP8=", "YWJj", "/w=="]),
    Column("born", "date", _logical("int", "date"), "date", DATES),
    Column("due", "date", _labelled("int", "Date"), "date", DATES, nullable=False),
    Column("opens", "time", _logical("int", "time-millis"), "time", TIMES),
    Column("closes", "time", _logical("long", "time-micros"), "time", TIMES),
    Column("ms", "timestamp", _logical("long", "timestamp-millis"), "timestamptz", MILLIS),
    Column("us", "timestamp", _logical("long", "timestamp-micros"), "timestamptz", MICROS),
    Column("micro", "timestamp", _labelled("long", "MicroTimestamp"), "timestamptz", MICROS),
    Column("zoned", "zoned", _labelled("string", "ZonedTimestamp"), "timestamptz", ZONED),
    Column(
        "tags",
        "array",
        {"type": "array", "items": ["null", "string"]},
        "text[]",
        [[], ["a"], ["ü", None, "abc"]],
    ),
    Column("counts", "map", {"type": "map", "values": "long"}, "jsonb", [{}, {"a": 1, "abc": -2}]),
]
FIELDS = {c.name: ["null", c.avro] if c.nullable else c.avro for c in COLUMNS}


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def random_row(random: Random) -> dict[str, object]:
    return {
        column.name: None
        if column.nullable and random.random() < 0.12
        else random.choice(column.values)
        for column in COLUMNS
    }


def _literal(column: Column, value: object) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, list):
        return f"ARRAY[{', '.join('NULL' if v is None else quoted(v) for v in value)}]::text[]"
    text = quoted(value if isinstance(value, str) else json.dumps(value))
    return f"decode({text}, 'base64')" if column.kind == "bytes" else text


def create_table(rows: Sequence[Mapping[str, object]]) -> str:
    columns = ", ".join(f"{column.name} {column.postgres}" for column in COLUMNS)
    values = ", ".join(
        f"({number}, {', '.join(_literal(column, row[column.name]) for column in COLUMNS)})"
        for number, row in enumerate(rows)
    )
    return f"CREATE TEMPORARY TABLE sample (n int, {columns}); INSERT INTO sample VALUES {values};"
