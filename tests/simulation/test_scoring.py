from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from survquery import make_outcome
from survquery.metrics import concordance_index
from survquery.simulation.scoring import for_concordance


@given(st.lists(st.tuples(st.integers(0, 5), st.sampled_from("eco"), st.integers(0, 3)), min_size=1))
def test_with_a_competing_event_the_score_is_wolbers_concordance(subjects):
    credits = [
        (risk > other_risk) + (risk == other_risk) / 2
        for (time, kind, risk), (other_time, other_kind, other_risk) in permutations(subjects, 2)
        if kind == "e" and (other_kind == "o" or other_time > time or (other_time, other_kind) == (time, "c"))
    ]
    time, kind, risk = map(np.array, zip(*subjects, strict=True))
    y = for_concordance(make_outcome(time, kind == "e", other_event=kind == "o"))
    assert concordance_index(y, risk) == pytest.approx(np.mean(credits) if credits else np.nan, nan_ok=True)
