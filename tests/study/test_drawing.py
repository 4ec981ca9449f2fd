import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from survquery.study.drawing import Result, Standing, assign_arm, draw_worklist, find_eligible, settle


def in_order(n, eligible):
    return np.flatnonzero(eligible)[:n]


def draw(standing, n, seed=0, **options):
    return draw_worklist(standing, ~standing.closed, n, in_order, np.random.default_rng(seed), **options)


def test_each_subject_has_the_same_chance_of_the_arm():
    rng = np.random.default_rng(0)
    arms = np.array([assign_arm(7, 0.2, rng) for _ in range(4000)])
    assert set(arms.sum(axis=1)) == {1, 2}
    assert arms.mean(axis=0) == pytest.approx(0.2, abs=0.02)


def test_the_arm_gets_its_share_even_of_tiny_lists():
    standing = Standing.new(np.arange(100) < 50)
    shares = [standing.arm[draw(standing, 3, seed, effort=0.2).rows].sum() for seed in range(1500)]
    assert set(shares) == {0, 1}
    assert np.mean(shares) == pytest.approx(0.6, abs=0.04)


def test_the_arm_is_drawn_by_time_since_the_last_attempt_with_ties_at_random():
    standing = Standing.new(np.ones(6, dtype=bool))
    standing.last_attempt[:] = [3, 1, -np.inf, 2, 2, 3]
    assert {frozenset(draw(standing, 3, seed).rows) for seed in range(30)} == {
        frozenset({2, 1, 3}),
        frozenset({2, 1, 4}),
    }


def test_a_dear_subject_of_the_arm_ends_the_list_and_is_not_skipped():
    standing = Standing.new(np.ones(3, dtype=bool))
    standing.last_attempt[:] = [1, 2, 3]
    assert draw(standing, 3, cost=np.array([1, 9, 1.0]), budget=5).rows.tolist() == [0]


@given(st.integers(0, 2**31), st.integers(0, 25), st.sampled_from([0, 0.2, 1]), st.integers(0, 30))
def test_a_draw_fills_its_places_and_skips_nobody_who_is_ahead(seed, n, effort, budget):
    rng = np.random.default_rng(seed)
    standing = Standing.new(rng.random(30) < 0.4)
    standing.held[:], standing.closed[:] = rng.random((2, 30)) < rng.random((2, 1))
    standing.last_attempt[:] = rng.permutation(30)
    drawn = draw(standing, n, seed, effort=effort, budget=budget)

    assert len(set(drawn.rows)) == len(drawn.rows)
    assert (~drawn.silent).sum() == min(n, budget, (~standing.closed & ~standing.held).sum())
    assert (drawn.silent == standing.held[drawn.rows]).all()
    for queue, arm in ((np.argsort(standing.last_attempt), True), (np.arange(30), False)):
        taken = np.isin(queue[(standing.arm[queue] == arm) & ~standing.closed[queue]], drawn.rows)
        assert taken.tolist() == sorted(taken, reverse=True)
    assert not drawn.silent[drawn.twin[drawn.twin >= 0]].any()


def test_a_held_notice_is_drawn_as_often_as_anyone_and_counts_at_the_contact_rate():
    rng = np.random.default_rng(1)
    counted = np.zeros(200)
    for seed in range(300):
        standing = Standing.new(np.ones(200, dtype=bool))
        standing.held[:60] = True
        drawn = draw(standing, 70, seed)
        calls = rng.choice(
            [Result.REACHED, Result.MISSED, Result.DROPPED], len(drawn.rows), p=[0.6, 0.3, 0.1]
        )
        counted[drawn.rows] += settle(drawn, calls, np.empty(0, dtype=int), rng) == Result.REACHED
    assert counted[:60].mean() / 300 == pytest.approx(0.3, abs=0.012)
    assert counted[60:].mean() / 300 == pytest.approx(0.3, abs=0.012)


def test_a_call_back_is_kept_but_gives_a_subject_of_the_arm_no_earlier_turn():
    standing = Standing.new(np.ones(5, dtype=bool))
    standing.last_attempt[4], standing.call_back[4] = 1, 10
    drawn = draw(standing, 2)
    assert len(drawn.rows) == 2
    assert drawn.rows[drawn.extra].tolist() == [4]
    assert not draw(standing, 6).extra.any()


def test_who_is_eligible():
    standing = Standing.new(np.zeros(9, dtype=bool))
    standing.closed[1] = standing.pending[2] = True
    standing.last_day[3:6] = 90
    standing.failures[4:6] = 1, 3
    standing.call_back[6] = 101
    standing.held[8] = True
    known = np.where(np.arange(9) == 7, 50, 0.0)
    assert np.flatnonzero(find_eligible(standing, known, np.full(9, 50.0), 100)).tolist() == [0, 4, 8]
