import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from survquery import make_outcome
from survquery.errors import InputError
from survquery.outcome import Conflict, Labels, split_outcome


def label(kind, time, earliest=np.nan):
    return Labels.from_answers(
        [time], [kind == "event"], [kind != "free"], earliest=[earliest], other_event=[kind == "other"]
    )


@pytest.mark.parametrize(
    ("known", "answer", "conflict"),
    [
        (("free", 4), ("free", 3), Conflict.OLD_NEWS),
        (("free", 4), ("event", 3), Conflict.BEFORE_FOLLOW_UP),
        (("event", 4), ("free", 4), Conflict.AFTER_EVENT),
        (("event", 4), ("event", 5), Conflict.DIFFERENT_EVENT),
        (("event", 4), ("other", 4), Conflict.DIFFERENT_EVENT),
        (("event", 4), ("event", 6, 4), Conflict.DIFFERENT_EVENT),
        (("event", 6, 2), ("event", 1), Conflict.DIFFERENT_EVENT),
        (("event", 6, 2), ("free", 7), Conflict.AFTER_EVENT),
        (("closed", 4), ("free", 5), Conflict.CLOSED),
        (("closed", 4), ("event", 4), Conflict.CLOSED),
    ],
)
def test_conflicts(known, answer, conflict):
    assert label(*known).conflicts(label(*answer)) == [conflict]


@pytest.mark.parametrize(
    ("known", "answer", "merged"),
    [
        (("free", 4), ("event", 4), "an event at 4"),
        (("free", 4), ("closed", 4), "censored for good at 4"),
        (("closed", 4), ("closed", 4), "censored for good at 4"),
        (("free", 4), ("event", 9, 0), "an event between 4 and 9"),
        (("event", 9, 4), ("event", 6), "an event at 6"),
        (("event", 6), ("event", 9, 4), "an event at 6"),
        (("event", 9, 4), ("event", 12, 5), "an event between 5 and 9"),
        (("other", 9, 4), ("free", 7), "an other event between 7 and 9"),
    ],
)
def test_answers_narrow_labels(known, answer, merged):
    assert label(*known).conflicts(label(*answer)) == [Conflict.NONE]
    assert label(*known).merged(label(*answer)).describe(0) == merged


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(5, 9), st.booleans()), min_size=1, max_size=6))
def test_true_answers_in_any_order_close_in_on_the_truth(reports):
    known = Labels.unknown(1)
    for before, after, saw_it in reports:
        answer = label("event", after, before) if saw_it else label("free", before)
        assert known.conflicts(answer)[0] in (Conflict.NONE, Conflict.OLD_NEWS)
        known = known.merged(answer)
    assert known.event_free_until == [max(before for before, _, _ in reports)]
    if known.event[0]:
        assert known.time == [min(after for _, after, saw_it in reports if saw_it)]


@pytest.mark.parametrize(
    ("time", "event", "more", "message"),
    [
        ([1, 2], [1, 2], {}, "row 1.*0/1"),
        ([1, 2], [1], {}, "2 rows"),
        (["soon"], [1], {}, "numbers"),
        (np.array(["2024-01-01"], dtype="datetime64[D]"), [1], {}, "dates"),
        ([1], [1], {"earliest": [2]}, "between 0 and time"),
        ([3], [0], {"earliest": [2]}, "nothing happened"),
        ([1], [1], {"other_event": [1]}, "both"),
    ],
)
def test_impossible_outcomes_are_refused(time, event, more, message):
    with pytest.raises(InputError, match=message):
        make_outcome(time, event, **more)


def test_plain_methods_refuse_intervals_rather_than_misread_them():
    assert make_outcome([3], [1], earliest=[np.nan], other_event=[0]).dtype.names == ("event", "time")
    with pytest.raises(InputError, match="IntervalModel"):
        split_outcome(make_outcome([3], [1], earliest=[1]))
