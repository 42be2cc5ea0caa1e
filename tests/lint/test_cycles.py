from pathlib import Path

import pytest
from cycles import faults


def function(head, body=""):
    return f"{head}(void)\n{{\n    {body}\n}}\n\n"


@pytest.mark.parametrize(
    ("sources", "says"),
    [
        ({"a.c": '#include "a.h"\n#include "b.h"', "b.c": '#include "b.h"'}, None),
        ({"a.c": '#include "b.h"', "b.h": '#include "a.h"'}, "b.h includes a.h"),
        ({"a.c": '#include "b.h"', "b.c": '#include "c.h"', "c.c": '#include "a.h"'}, "c.c inc"),
        ({"a.c": function("int f", "g();"), "b.c": function("int *g", "f();")}, "a.c calls g"),
        ({"a.c": function("int f", "use(g);"), "b.c": function("int\ng", "f();")}, "b.c calls f"),
        ({"a.c": function("int f", "struct g *x;"), "b.c": function("int g", "f();")}, None),
        ({"a.c": function("int f", "enum g x = g();"), "b.c": function("int g", "f();")}, "a.c"),
        ({"a.c": function("int f", "g();"), "b.c": "\n" + function("static int g", "f();")}, None),
        (
            {
                "a.c": function("int f", 'x->g(x.g, "g()"); /* g() */'),
                "b.c": function("int g", "f();"),
            },
            None,
        ),
    ],
)
def test_circles(sources, says):
    found = faults({Path(name): text for name, text in sources.items()})
    assert [says in fault for fault in found] == ([True] if says else [])
