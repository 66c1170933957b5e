from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jb.errors import ToolError
from jb.retrieval.dates import find_period, parse_date, parse_period, parse_range

TODAY = date(2026, 10, 15)  # a Thursday


@pytest.mark.parametrize(
    ("text", "day"),
    [("7d", 8), ("2 weeks", 1), ("yesterday", 14), ("2026/10/05", 5), ("5 Oct 2026", 5), ("13.10.2026", 13)],
)
def test_dates(text, day):
    assert parse_date(text, TODAY) == date(2026, 10, day)


@pytest.mark.parametrize(("text", "cause"), [("01/02/2026", "day or month first"), ("soon", "not a date")])
def test_an_ambiguous_date_is_refused(text, cause):
    with pytest.raises(ToolError, match=cause):
        parse_date(text, TODAY)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2025-12", "2025-12-01 to 2025-12-31"),
        ("2025", "2025-01-01 to 2025-12-31"),
        ("20260305", "2026-03-05"),
        ("2026-03-05T10:00:00Z", "2026-03-05"),
        ("March 5th, 2026", "2026-03-05"),
        ("Thursday the 5th of March", "2026-03-05"),
        ("December", "2025-12-01 to 2025-12-31"),
        ("Feb 2024", "2024-02-01 to 2024-02-29"),
        ("last October", "2025-10-01 to 2025-10-31"),
        ("next March", "2027-03-01 to 2027-03-31"),
        ("last week", "2026-10-05 to 2026-10-11"),
        ("this month", "2026-10-01 to 2026-10-31"),
        ("last quarter", "2026-07-01 to 2026-09-30"),
        ("last year", "2025-01-01 to 2025-12-31"),
        ("the weekend", "2026-10-10 to 2026-10-11"),
        ("the past week", "2026-10-08 to 2026-10-15"),
        ("last three days", "2026-10-12 to 2026-10-15"),
        ("Monday", "2026-10-12"),
        ("last Thursday", "2026-10-08"),
        ("next Monday", "2026-10-19"),
        ("the day before yesterday", "2026-10-13"),
        ("2026-W10", "2026-03-02 to 2026-03-08"),
        ("Q1 2026", "2026-01-01 to 2026-03-31"),
        ("1-5 March 2020", "2020-03-01 to 2020-03-05"),
        ("1 to 5 March", "2026-03-01 to 2026-03-05"),
        ("1 March to 5 April 2020", "2020-03-01 to 2020-04-05"),
        ("September to December", "2026-09-01 to 2026-12-31"),
    ],
)
def test_parse_period(text, expected):
    assert str(parse_period(text, TODAY)) == expected


@pytest.mark.parametrize(("until", "expected"), [("2025-12", date(2025, 12, 31)), ("last week", date(2026, 10, 11))])
def test_until_is_the_last_day_of_a_period(until, expected):
    assert parse_range("", until, TODAY) == (date.min, expected)


def test_reversed_range_is_refused():
    with pytest.raises(ToolError, match=r"since \(2026-05-01\) is after until \(2026-04-30\)"):
        parse_range("2026-05", "2026-04", TODAY)


@pytest.mark.parametrize(
    ("question", "expected", "remainder"),
    [
        ("What was lunch on 5 March 2026?", "2026-03-05", "What was lunch ?"),
        ("Summarize yesterday's note", "2026-10-14", "Summarize  note"),
        ("Trips in May", "2026-05-01 to 2026-05-31", "Trips "),
        ("Trips in May 2023", "2023-05-01 to 2023-05-31", "Trips "),
        ("Trips two weeks ago", "2026-09-28 to 2026-10-04", "Trips "),
        ("Trips in the last 2 months", "2026-08-15 to 2026-10-15", "Trips "),
        ("Trips between 1 and 5 March", "2026-03-01 to 2026-03-05", "Trips "),
        ("Trips from March to May", "2026-03-01 to 2026-05-31", "Trips "),
        ("What is planned for Friday?", "2026-10-16", "What is planned ?"),
        ("What's happening on 27 October?", "2026-10-27", "What's happening ?"),
        ("Summarize my week", "2026-10-12 to 2026-10-18", "Summarize "),
        ("Trips since Monday", "since 2026-10-12", "Trips "),
        ("Trips before 2020", "until 2019-12-31", "Trips "),
    ],
)
def test_find_period(question, expected, remainder):
    period, text = find_period(question, TODAY)
    assert (str(period), text) == (expected, remainder)


@pytest.mark.parametrize(
    "question", ["May I bake the Saturday loaf?", "Firmware 2.4.1 of the RTX 2080", "On 31 February", "On 01/02/2026"]
)
def test_other_words_and_numbers_are_not_periods(question):
    assert find_period(question, TODAY) == (None, question)


@given(
    st.lists(st.sampled_from("last next past 9999 0001 29 5 Feb march years weekend ago to - in since 9999-12".split()))
)
def test_any_phrase_parses_or_raises_tool_error(words):
    find_period(" ".join(words), TODAY)
    with suppress(ToolError):
        period = parse_period(" ".join(words), TODAY)
        assert period.first <= period.last
