import pytest

from tests.conformance.judge import fits


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        ({"a": 1}, {"a": 1, "b": 2}, {"a": 2}),
        ({"a": None}, {"a": []}, {"a": 0}),
        ([1], [1], [1, 1]),
        ({"$is": {"a": 1}}, {"a": 1}, {"a": 1, "b": 2}),
        ({"$in": [1, 2]}, 2, 3),
        ({"$between": [1, 2]}, 1.5, None),
        ({"$matches": "^a"}, "ab", "ba"),
        ({"$some": 1}, [2, 1], []),
        ({"$none": 1}, [2], [2, 1]),
        ({"$unordered": [1, 2]}, [2, 1], [2, 1, 1]),
    ],
)
def test_each_kind_of_pattern_can_pass_and_can_fail(pattern, good, bad):
    assert fits(good, pattern)
    assert not fits(bad, pattern)
