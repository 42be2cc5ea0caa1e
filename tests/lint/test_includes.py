from pathlib import Path

import pytest
from includes import faults


@pytest.mark.parametrize(
    ("path", "include", "allowed"),
    [
        ("lib/avro/a.c", '"lib/base/arena.h"', True),
        ("lib/avro/a.c", '"lib/avro/a.h"', True),
        ("lib/base/a.c", '"lib/avro/schema.h"', False),
        ("lib/base/a.c", "<lib/avro/schema.h>", False),
        ("lib/base/a.c", '"../avro/schema.h"', False),
        ("lib/join/a.c", '"lib/avro/schema.h"', False),
        ("lib/avro/a.c", "<pthread.h>", False),
        ("service/http/a.c", "<pthread.h>", True),
        ("service/kafka/a.c", '"service/runtime/runtime.h"', False),
        ("service/misc/a.c", "<stdio.h>", False),
    ],
)
def test_direction(path, include, allowed):
    assert len(list(faults(Path(path), f"#include {include}\n"))) == (0 if allowed else 1)
