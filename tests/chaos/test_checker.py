import pytest

from chaos.checker import Content, Expectation, Found, Origin, check

HEAD_0, HEAD_1, TAIL, BAD, STRAY = (
    Found(Origin(*origin), 0, Content(b"k", 5, {"n": origin[2]}))
    for origin in [(0, 0, 0), (0, 0, 1), (1, 0, 0), (1, 0, 1), (0, 0, 2)]
)
EXPECTED = Expectation(
    results={each.origin: each.content for each in (HEAD_0, HEAD_1, TAIL)},
    dead_letters={BAD.origin: BAD.content},
    inputs_in_turn=True,
)


@pytest.mark.parametrize(
    ("results", "dead_letters", "kinds"),
    [
        ([HEAD_0, HEAD_1, TAIL], [BAD], []),
        ([HEAD_0, TAIL], [BAD], ["loss"]),
        ([HEAD_0, HEAD_1, TAIL], [], ["loss"]),
        ([HEAD_0, HEAD_1, HEAD_1, TAIL], [BAD], ["duplicate"]),
        ([HEAD_0, HEAD_1, TAIL], [BAD, BAD], ["duplicate"]),
        ([HEAD_1, HEAD_0, TAIL], [BAD], ["order"]),
        ([HEAD_0, TAIL, HEAD_1], [BAD], ["overtaken"]),
        ([HEAD_0, HEAD_1, STRAY, TAIL], [BAD], ["unexpected"]),
        ([HEAD_0, HEAD_1._replace(content=HEAD_0.content), TAIL], [BAD], ["value"]),
    ],
)
def test_each_kind_of_violation_is_found(results, dead_letters, kinds):
    assert [violation.kind for violation in check(EXPECTED, results, dead_letters)] == kinds


@pytest.mark.parametrize(("numbers", "kinds"), [([0], ["time"]), ([1], [])])
def test_a_step_back_in_time_is_found_where_time_order_is_promised(numbers, kinds):
    earlier = TAIL._replace(content=TAIL.content._replace(timestamp=4))
    expected = Expectation(
        results={each.origin: each.content for each in (HEAD_0, earlier)}, in_time_order=numbers
    )
    assert check(expected, [earlier, HEAD_0], []) == []
    assert [violation.kind for violation in check(expected, [HEAD_0, earlier], [])] == kinds
