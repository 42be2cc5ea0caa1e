"""Each random expression gives the same value in PostgreSQL, or fails in both."""

import json
import os
from collections import Counter
from pathlib import Path
from random import Random

import pytest

from expressions import driver, table
from expressions.generator import Generator
from stack.postgres import Postgres

CASES = int(os.environ["EXPRESSION_CASES"])
SEED = os.environ["EXPRESSION_SEED"]
BATCH = 2000
ROWS = 50
ROWS_PER_CASE = 4


@pytest.fixture(scope="module")
def postgres():
    with Postgres({"jit": "off", "plan_cache_mode": "force_generic_plan"}) as server:
        server.sql(Path(__file__).with_name("helpers.sql").read_text())
        yield server


def comparable(kind, value):
    if isinstance(value, dict):
        return "error", None
    if value is None:
        return "null", None
    return "value", repr(float(value)) if kind == "double" else value


def has_type(term, answer):
    """A float is as good as a double here, and a column keeps its own type."""
    name = answer["type"].removesuffix("?")
    if None in answer["values"] and name == answer["type"]:
        return False
    if term.kind == "decimal":
        return name.startswith("decimal(") and name.endswith(f",{term.scale})")
    return name == term.kind or term.ours.strip("()") in table.FIELDS


@pytest.mark.parametrize("first", range(0, CASES, BATCH))
def test_the_same_value_or_an_error_in_both(postgres, first):
    random = Random(f"{SEED}/{first}")
    rows = [table.random_row(random) for _ in range(ROWS)]
    generator = Generator(random)
    terms = [generator.expression() for _ in range(min(BATCH, CASES - first))]
    cases = [(term, random.sample(range(ROWS), ROWS_PER_CASE)) for term in terms]

    ours = driver.run(table.FIELDS, rows, [(term.ours, chosen) for term, chosen in cases])
    queries = (f"SELECT outcomes({table.quoted(t.theirs)}, ARRAY{chosen});" for t, chosen in cases)
    script = "\n".join([table.create_table(rows), *queries])
    theirs = [json.loads(line) for line in postgres.sql(script).splitlines()]

    differences = []
    outcomes = Counter()
    for (term, chosen), answer, expected in zip(cases, ours, theirs, strict=True):
        if "refused" in answer or not has_type(term, answer):
            differences.append(f"{term.ours}\n  is {term.kind} {term.scale}, not {answer}")
            continue
        for number, value, wanted in zip(chosen, answer["values"], expected, strict=True):
            outcomes[comparable(term.kind, wanted)[0]] += 1
            if comparable(term.kind, value) != comparable(term.kind, wanted):
                row = {name: v for name, v in rows[number].items() if name in term.ours}
                differences.append(f"{term.ours}\n  gives {value!r}, not {wanted!r}\n  on {row}")
    assert not differences, "\n".join(sorted(differences, key=len)[:10])
    assert outcomes["value"] > outcomes.total() / 2, outcomes
    print(dict(outcomes))
