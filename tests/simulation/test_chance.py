import numpy as np
import pytest
from scipy import stats

from survquery.outcome import Labels
from survquery.simulation import chance


def test_draws_are_the_outputs_of_splitmix64():
    def slow(seed, position):
        bits = (seed + (position + 1) * 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return ((bits ^ bits >> 31) >> 11) / 2**53

    found = chance.draws(7, np.array([0, 5, 5]), np.array([0, 0, 3]))
    assert found.tolist() == [slow(7, 0), slow(7, 5), slow(7, 3 * 2**32 + 5)]


def test_draws_are_uniform_and_unrelated_from_query_to_query():
    subjects = np.arange(20_000)
    first, second = (chance.draws(1, subjects, np.full(20_000, n)) for n in (0, 1))
    assert stats.kstest(first, "uniform").pvalue > 0.01
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.02


def test_folds_share_out_the_subjects_and_the_events():
    event = np.arange(103) < 11
    tests = [chance.split(event, 5, fold, seed=0)[1] for fold in range(5)]
    assert sorted(np.concatenate(tests)) == list(range(103))
    assert {event[test].sum() for test in tests} == {2, 3}


@pytest.mark.parametrize(("n_events", "drawn"), [(300, 15), (10, 3), (2, 2), (1000, 50)])
def test_the_starting_set_is_stratified_with_at_least_three_events(n_events, drawn):
    event = np.arange(1000) < n_events
    rows = chance.starting_rows(Labels.from_answers(np.ones(1000), event, np.ones(1000)), 50, seed=0)
    assert (len(set(rows)), event[rows].sum()) == (50, drawn)
