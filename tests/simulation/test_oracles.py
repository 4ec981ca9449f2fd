import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from survquery.errors import InputError
from survquery.outcome import Labels
from survquery.simulation import (
    ORACLES,
    CalendarOracle,
    FractionOracle,
    FullOracle,
    InspectionOracle,
    Query,
    State,
    WindowOracle,
)
from survquery.simulation.oracles import make_oracle


def outcomes(text):
    """'4e 6c 3o' is an event at 4, a censoring at 6 and an other event at 3."""
    words = text.split()
    kinds = np.array([word[-1] for word in words])
    times = [float(word[:-1]) for word in words]
    return Labels.from_answers(times, kinds == "e", np.ones(len(words)), other_event=kinds == "o")


def ask_everybody(oracle, final, rounds, entry=0.0, draws=None):
    """The labels after each round, which fails if an answer is invalid or contradicts an earlier one."""
    n = len(final)
    labels, history = Labels.unknown(n), []
    for number in range(1, rounds + 1):
        state = State(labels, np.zeros(n, int), np.full(n, entry), final.time.max(), number, rounds)
        until = oracle.until(state)
        eligible = oracle.eligible(state, until)
        rows = np.flatnonzero(~labels.exhausted & (True if eligible is None else eligible))
        draw = np.full(len(rows), draws[number - 1] if draws else 0.99)
        limits = np.full(len(rows), np.inf) if until is None else until[rows]
        told = oracle.answer(Query(rows, labels[rows], final[rows], limits, draw))
        answers = Labels.from_answers(
            told.time, told.event, told.exhausted, earliest=told.earliest, other_event=told.other_event
        )
        assert not labels[rows].conflicts(answers).any()
        labels = labels.copy()
        labels[rows] = labels[rows].merged(answers)
        history.append(labels)
    return history


def words(labels):
    return [labels.describe(row) for row in range(len(labels))]


def test_fraction_reveals_a_share_of_what_is_left_and_the_status_only_with_all_of_it():
    first, second, third = ask_everybody(FractionOracle(), outcomes("100e 50c"), 3, draws=[0.1, 0.79, 0.8])
    assert_allclose(first.time, [20, 10])
    assert_allclose(second.time, [84, 42])
    assert not second.exhausted.any()
    assert words(third) == ["an event at 100", "censored for good at 50"]


def test_a_window_is_a_fifth_of_the_longest_follow_up():
    first, second, *_ = ask_everybody(WindowOracle(), outcomes("0e 20e 21e 30c 35o 100c"), 2)
    assert words(first) == ["an event at 0", "an event at 20", *["event-free at 20"] * 4]
    assert words(second)[2:] == [
        "an event at 21",
        "censored for good at 30",
        "an other event at 35",
        "event-free at 40",
    ]


@given(st.floats(1e-3, 1e6))
def test_five_windows_exhaust_everybody_however_they_round(longest):
    *_, fourth, fifth = ask_everybody(WindowOracle(), outcomes(f"{longest:.12f}e"), 5)
    assert (fourth.exhausted[0], fifth.event[0]) == (False, True)


def test_a_window_can_have_any_span():
    assert ask_everybody(WindowOracle(span=7), outcomes("100e"), 3)[-1].time == [21]


def test_full_reveals_everything_at_once():
    final = outcomes("4e 9c 3o")
    assert words(ask_everybody(FullOracle(), final, 1)[0]) == words(final)


def test_the_calendar_reveals_everything_up_to_today_and_nothing_before_entry():
    # The calendar runs from 0 to 200. It opens on day 40, and four rounds fall on 80, 120, 160 and 200.
    history = ask_everybody(CalendarOracle(), outcomes("90e 30c 100e"), 4, entry=[0, 60, 100])
    assert words(history[0]) == ["event-free at 80", "event-free at 20", "nothing"]
    assert words(history[1]) == ["an event at 90", "censored for good at 30", "event-free at 20"]
    assert words(history[3])[2] == "an event at 100"


def test_the_calendars_starting_labels_stop_at_its_first_day():
    final = outcomes("90e 30e 5e")
    state = State(Labels.unknown(3), np.zeros(3, int), np.array([0.0, 0, 100]), 100.0, 0, 4)
    assert words(CalendarOracle().start(state, final)) == ["event-free at 40", "an event at 30", "nothing"]
    assert words(InspectionOracle().start(state, final))[1] == "an event between 0 and 40"


def test_a_subject_asked_today_is_not_eligible_again():
    labels = Labels.from_answers([30, 29], [0, 0], [0, 0])
    state = State(labels, np.ones(2, int), np.zeros(2), 100.0, 1, 4)
    oracle = CalendarOracle(step=10)
    assert_array_equal(oracle.eligible(state, oracle.until(state)), [False, True])


def test_an_inspection_tells_only_between_which_visits_something_happened():
    history = ask_everybody(InspectionOracle(), outcomes("41e 59e 60e 10o 50c 100c"), 4)
    assert words(history[1]) == [
        *["an event between 40 and 60"] * 3,
        "an other event between 0 and 40",
        "censored for good at 50",
        "event-free at 60",
    ]


@pytest.mark.parametrize("name", ORACLES)
@given(st.lists(st.tuples(st.integers(0, 9), st.sampled_from("eco"), st.integers(0, 5)), max_size=8))
def test_every_oracle_ends_at_the_truth_without_a_contradiction(name, subjects):
    subjects = [(9, "c", 0), *subjects]
    final = outcomes(" ".join(f"{time}{kind}" for time, kind, _ in subjects))
    entry = [float(entry) for *_, entry in subjects]
    last = ask_everybody(make_oracle(name), final, 5, entry, draws=[0.1, 0.5, 0.3, 0.7, 0.9])[-1]
    assert last.exhausted.all()
    assert_array_equal([last.event, last.other_event], [final.event, final.other_event])
    assert (last.event_free_until <= final.time).all()
    assert (final.time <= last.time + 1e-9).all()
    if name != "inspection":
        assert_array_equal(last.time, final.time)


@pytest.mark.parametrize(
    ("oracle", "options", "message"),
    [
        ("windows", {}, "Did you mean 'window'"),
        ("full", {"span": 3}, "no span.*use the window oracle"),
        ("window", {"span": 0}, "above 0"),
        ("calendar", {"step": float("nan")}, "above 0"),
        ("fraction", {"failure_share": 20}, "below 1"),
        (len, {}, "subclass"),
    ],
)
def test_bad_oracles_are_refused(oracle, options, message):
    with pytest.raises(InputError, match=message):
        make_oracle(oracle, **options)
