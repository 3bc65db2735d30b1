"""Feature expressions, and how they and their chips are put in words."""

import pytest

from drylane.target import CHIPS, Target, chips_with
from drylane.target.requirements import all_of, any_of, holds
from drylane.target.wording import chips_have, describe_chips, describe_requirement


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("", True),
        ("a,b", True),
        ("a,c", False),
        ("c,a|b", True),
        ("c,(a|b)", False),
        ("a,!c", True),
        ("!a|c", False),
        (all_of("a|b", "", "c"), False),
        (any_of("c", "a,b"), True),
        (any_of("c", ""), True),
        (any_of("c", "!a"), False),
    ],
)
def test_requirements(expression, expected):
    assert holds(expression, {"a", "b"}) == expected


@pytest.mark.parametrize("expression", ["dpp,", "(dpp", "dpp)", "dpp dpp", "|dpp", "no-such-insts"])
def test_a_wrong_requirement_is_a_programming_error(expression):
    with pytest.raises(ValueError, match=r"malformed|unknown feature"):
        CHIPS["gfx942"].has(expression)


def test_a_failed_query_says_who_has_it():
    assert Target.parse("gfx950").why_not("xf32-insts") == [
        "it needs feature xf32-insts, which gfx940, gfx941 and gfx942 have"
    ]
    assert Target.parse("gfx942").why_not("gfx950-insts")[0].endswith("which gfx950 has")
    notes = Target.parse("gfx1200").why_not("wmma-128b-insts,wavefrontsize64")
    assert notes[1] == "gfx1200 has it with --wave 64"


def test_words_for_long_lists_and_compound_requirements():
    assert describe_chips(chips_with("dpp")) == "gfx801 to gfx1251"
    assert describe_requirement("a,b,!c|d,wavefrontsize32") == (
        "features a and b without c, or feature d in wave32"
    )


def test_the_verb_agrees_with_the_chips():
    assert chips_have("gfx950-insts") == "gfx950 has"
    assert chips_have("dpp") == "gfx801 to gfx1251 have"
    assert chips_have("dpp,!dpp") == "no chip has"
